package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func read(t *testing.T, client *sdk.ClientSession, uri string) string {
	result, err := client.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return describe(err)
	}
	var texts []string
	for _, content := range result.Contents {
		texts = append(texts, content.Text)
	}
	return strings.Join(texts, " ")
}

func prompt(t *testing.T, client *sdk.ClientSession, name string) string {
	result, err := client.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: name})
	if err != nil {
		return describe(err)
	}
	return result.Description
}

func complete(t *testing.T, client *sdk.ClientSession, ref sdk.CompleteReference, value string) string {
	result, err := client.Complete(t.Context(), &sdk.CompleteParams{Ref: &ref, Argument: sdk.CompleteParamsArgument{Name: "name", Value: value}})
	if err != nil {
		return describe(err)
	}
	return fmt.Sprint(result.Completion.Values)
}

// shelves returns the names of all the prompts, resources and templates.
func shelves(t *testing.T, client *sdk.ClientSession) string {
	t.Helper()
	var names []string
	for p, err := range client.Prompts(t.Context(), nil) {
		if err != nil {
			return describe(err)
		}
		names = append(names, p.Name)
	}
	for r, err := range client.Resources(t.Context(), nil) {
		if err != nil {
			return describe(err)
		}
		names = append(names, r.URI)
	}
	for r, err := range client.ResourceTemplates(t.Context(), nil) {
		if err != nil {
			return describe(err)
		}
		names = append(names, r.URITemplate)
	}
	return strings.Join(names, " ")
}

func (w way) notFound() string {
	if w.modernClient {
		return "-32602 resource not found"
	}
	return "-32002 resource not found"
}

func TestUnrestrictedServerPassesEverything(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		client := w.connect(t, gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, w.server(t, library("")).URL), "s", nil)
		equal(t, "the lists", shelves(t, client), "private public doc://public/a doc://private/b doc://public/{name} doc://{path}")
		equal(t, "a read", read(t, client, "doc://public/../private/b"), "open secret")
		equal(t, "a prompt", prompt(t, client, "private"), "private")
		equal(t, "a completion", complete(t, client, sdk.CompleteReference{Type: "ref/resource", URI: "doc://{path}"}, "../"), "[a]")
	})
}

func TestRestrictedServerIsClosed(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, library(""))
		client := w.connect(t, gatewaytest.Start(t, `servers: {s: {server_url: %q, denied_tools: [erase]}}`, server.URL), "s", nil)
		if c := client.InitializeResult().Capabilities; c.Prompts != nil || c.Resources != nil || c.Completions != nil {
			t.Errorf("capabilities: %+v", c)
		}
		contains(t, shelves(t, client), "not offered here")
		equal(t, "a read", read(t, client, "doc://public/a"), w.notFound())
		equal(t, "a prompt", prompt(t, client, "public"), `-32602 unknown prompt "public"`)
		contains(t, complete(t, client, sdk.CompleteReference{Type: "ref/prompt", Name: "public"}, ""), "unknown prompt")
		if !w.modernClient {
			equal(t, "a subscription", describe(client.Subscribe(t.Context(), &sdk.SubscribeParams{URI: "doc://public/a"})), w.notFound())
		}
		for method := range library("").Methods {
			equal(t, method+" requests", len(server.Requests(method)), 0)
		}
	})
}

func TestOpeningsAdmitOnlyWhatTheyName(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, library(""))
		client := w.connect(t, gatewaytest.Start(t, publicLibrary, server.URL), "", nil)
		equal(t, "the lists", shelves(t, client), "s__public doc://public/a doc://public/{name}")
		for _, uri := range []string{"doc://private/b", "doc://private/none", "doc://public/../private/b", "doc://public/%2E%2e%2fprivate/b"} {
			equal(t, uri, read(t, client, uri), w.notFound())
		}
		for _, name := range []string{"s__private", "s__pub_none", "public"} {
			equal(t, name, prompt(t, client, name), fmt.Sprintf("-32602 unknown prompt %q", name))
		}
		public := sdk.CompleteReference{Type: "ref/resource", URI: "doc://public/{name}"}
		equal(t, "a hidden template", complete(t, client, sdk.CompleteReference{Type: "ref/resource", URI: "doc://{path}"}, ""), w.notFound())
		equal(t, "a value that climbs", complete(t, client, public, "../private/"), "[]")
		equal(t, "requests so far", len(server.Requests("resources/read", "prompts/get", "completion/complete")), 0)

		equal(t, "a folder", read(t, client, "doc://public/a"), "open")
		equal(t, "a prompt", prompt(t, client, "s__public"), "public")
		equal(t, "a template's completion", complete(t, client, public, ""), "[a]")
		equal(t, "a prompt's completion", complete(t, client, sdk.CompleteReference{Type: "ref/prompt", Name: "s__public"}, ""), "[a]")
		contains(t, server.Requests("completion/complete")[1].Params, `"name":"public"`)
	})
}

func TestResourceGoesToTheOneServerThatClaimsIt(t *testing.T) {
	t.Parallel()
	shelf := func(text, uri, template string) *mcptest.Server {
		return mcptest.New(t, mcptest.Options{Methods: map[string]mcptest.Handler{
			"resources/list":           answer(`{"resources":[{"name":"n","uri":"` + uri + `"},{"name":"n","uri":"both://x"}]}`),
			"resources/templates/list": answer(`{"resourceTemplates":[{"name":"n","uriTemplate":"` + template + `"}]}`),
			"resources/read":           answer(`{"contents":[{"uri":"u","text":"` + text + `"}]}`),
		}})
	}
	a, b := shelf("from a", "memo://1", "file:///a/{name}"), shelf("from b", "file:///a/listed", "file:///b/{+path}{?page}")
	client := way{}.connect(t, gatewaytest.Start(t, `servers: {a: {server_url: %q}, b: {server_url: %q}}`, a.URL, b.URL), "", nil)
	for uri, want := range map[string]string{
		"memo://1": "from a", "memo://linked": "from a", "file:///a/x": "from a", "file:///a/listed": "from b", "file:///b/x/y?page=2": "from b",
		"both://x": `could belong to server "a" or to server "b"`, "file:///c": "could belong", "other://x": "resource not found",
	} {
		contains(t, read(t, client, uri), want)
	}
	equal(t, "reads at a", len(a.Requests("resources/read")), 3)
	equal(t, "reads at b", len(b.Requests("resources/read")), 2)
}

func TestPromptsAreGatheredAndNamedApart(t *testing.T) {
	t.Parallel()
	paged := func(name string) *mcptest.Server {
		return mcptest.New(t, mcptest.Options{Methods: map[string]mcptest.Handler{
			"prompts/get": library("").Methods["prompts/get"],
			"prompts/list": func(c *mcptest.Call) (string, error) {
				switch {
				case strings.Contains(c.Params, `"cursor":""`):
					return "", mcpwire.Errorf(mcpwire.CodeInvalidParams, "bad cursor")
				case strings.Contains(c.Params, `"cursor":"p/2=="`):
					return `{"prompts":[{"name":"` + name + `"}],"nextCursor":""}`, nil
				}
				return `{"prompts":[],"nextCursor":"p/2=="}`, nil
			},
		}})
	}
	client := way{}.connect(t, gatewaytest.Start(t, `servers: {a: {server_url: %q}, a__b: {server_url: %q}}`, paged("b__c").URL, paged("c").URL), "", nil)
	var own []string
	for p, err := range client.Prompts(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		own = append(own, prompt(t, client, p.Name))
	}
	equal(t, "the prompts reached", fmt.Sprint(own), "[b__c c]")
}
