package mcp_test

import (
	"context"
	"strconv"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// listener connects a client, and returns what it is told.
func (w way) listener(t *testing.T, gw *gatewaytest.Gateway, label string) (*sdk.ClientSession, <-chan string) {
	t.Helper()
	told := make(chan string, 64)
	client := w.connect(t, gw, label, &sdk.ClientOptions{
		ToolListChangedHandler:     func(context.Context, *sdk.ToolListChangedRequest) { told <- "tools" },
		PromptListChangedHandler:   func(context.Context, *sdk.PromptListChangedRequest) { told <- "prompts" },
		ResourceListChangedHandler: func(context.Context, *sdk.ResourceListChangedRequest) { told <- "resources" },
		ResourceUpdatedHandler:     func(_ context.Context, r *sdk.ResourceUpdatedNotificationRequest) { told <- r.Params.URI },
	})
	return client, told
}

func TestChangeOfToolsIsAnnounced(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		blog := w.server(t, mcptest.Options{Tools: mcptest.Tools("draft")})
		gw := gatewaytest.Start(t, `servers: {blog: {server_url: %q, allowed_tools: [draft, publish]}}`, blog.URL)
		client, told := w.listener(t, gw, "blog")
		// The client does not wait for its stream to be acknowledged, so change until it hears.
		revision := 0
		eventually(t, "the client is told", func() bool {
			revision++
			blog.SetTools(mcptest.Tool{Name: "publish", Description: strconv.Itoa(revision)}, mcptest.Tool{Name: "erase"})
			return len(told) > 0
		})
		equal(t, "the notification", <-told, "tools")
		equal(t, "the tools", toolNames(t, client), "publish")
	})
}

func TestServerThatWasDownIsAnnouncedWhenItIsBack(t *testing.T) {
	theseWays(t, []way{{}, {stdio: true, modernClient: true, modernServer: true}}, func(t *testing.T, w way) {
		up, down := w.server(t, mcptest.Options{Tools: mcptest.Tools("a")}), w.server(t, mcptest.Options{Tools: mcptest.Tools("b")})
		down.Stop()
		gw := gatewaytest.Start(t, `servers: {up: {server_url: %q}, down: {server_url: %q, server_description: The archive.}}`, up.URL, down.URL)

		alone := w.connect(t, gw, "down", nil)
		equal(t, "instructions", alone.InitializeResult().Instructions, "The archive.")
		_, err := alone.ListTools(t.Context(), nil)
		contains(t, describe(err), "-32603", `server "down"`)

		client, told := w.listener(t, gw, "")
		equal(t, "the tools", toolNames(t, client), "up__a")
		contains(t, call(t, client, "down__b", `{}`), "-32603", `server "down"`)
		down.Start()
		equal(t, "the notification", receive(t, told), "tools")
		equal(t, "the tools", toolNames(t, client), "up__a down__b")
	})
}

// library is a server with a public and a private resource and prompt.
func library(more string) mcptest.Options {
	return mcptest.Options{Tools: mcptest.Tools("read", "erase"), Methods: map[string]mcptest.Handler{
		"prompts/list":             answer(`{"prompts":[{"name":"private` + more + `"},{"name":"public"}]}`),
		"prompts/get":              func(c *mcptest.Call) (string, error) { return `{"description":"` + c.Name + `","messages":[]}`, nil },
		"resources/list":           answer(`{"resources":[{"name":"a","uri":"doc://public/a"},{"name":"b","uri":"doc://private/b` + more + `"}]}`),
		"resources/templates/list": answer(`{"resourceTemplates":[{"name":"p","uriTemplate":"doc://public/{name}"},{"name":"any","uriTemplate":"doc://{path}"}]}`),
		"resources/read":           answer(`{"contents":[{"uri":"doc://public/a","text":"open"},{"uri":"doc://private/b","text":"secret"}]}`),
		"resources/subscribe":      answer(`{}`),
		"resources/unsubscribe":    answer(`{}`),
		"completion/complete":      answer(`{"completion":{"values":["a"]}}`),
	}}
}

const publicLibrary = `servers: {s: {server_url: %q, allowed_tools: [read], allowed_prompts: ["pub*"], allowed_resources: ["doc://public/*"]}}`

const followed = "doc://public/a"

// follow subscribes, and returns once updates arrive.
func follow(t *testing.T, client *sdk.ClientSession, server *mcptest.Server, told <-chan string) {
	t.Helper()
	if err := client.Subscribe(t.Context(), &sdk.SubscribeParams{URI: followed}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "an update arrives", func() bool {
		server.Notify(mcpwire.ResourceUpdated, `{"uri":"`+followed+`"}`)
		return len(told) > 0
	})
}

// skipping returns the next notification other than repeats of an update.
func skipping(t *testing.T, told <-chan string) string {
	t.Helper()
	for {
		if next := receive(t, told); next != followed {
			return next
		}
	}
}

func TestChangeToWhatIsHiddenTellsNothing(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, library(""))
		client, told := w.listener(t, gatewaytest.Start(t, publicLibrary, server.URL), "s")
		follow(t, client, server, told)

		server.Configure(func(o *mcptest.Options) { o.Methods = library("2").Methods })
		server.SetTools(mcptest.Tools("read", "shred")...)
		server.Notify(mcpwire.PromptsChanged, `{}`)
		server.Notify(mcpwire.ResourcesChanged, `{}`)
		server.Notify(mcpwire.ResourceUpdated, `{"uri":"doc://private/b"}`)
		server.Notify(mcpwire.ResourceUpdated, `{"uri":"doc://public/unfollowed"}`)
		server.Notify(mcpwire.ResourceUpdated, `{"uri":"doc://public/a/part"}`)
		equal(t, "the first news", skipping(t, told), "doc://public/a/part")

		server.Configure(func(o *mcptest.Options) {
			o.Methods = library("2").Methods
			o.Methods["prompts/list"] = answer(`{"prompts":[{"name":"published"}]}`)
		})
		server.Notify(mcpwire.PromptsChanged, `{}`)
		for next := ""; next != "prompts"; {
			if next = receive(t, told); next == "tools" || next == "resources" {
				t.Errorf("told of %s", next)
			}
		}
	})
}

func TestReloadReachesOpenSessions(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, library(""))
		gw := gatewaytest.Start(t, publicLibrary, server.URL)
		client, told := w.listener(t, gw, "s")
		follow(t, client, server, told)

		if err := gw.Reload(gatewaytest.Config(t, `servers: {s: {server_url: %q, allowed_tools: [erase]}}`, server.URL)); err != nil {
			t.Fatal(err)
		}
		equal(t, "a revoked tool", call(t, client, "read", `{}`), `-32602 unknown tool "read"`)
		for _, want := range []string{"tools", "prompts", "resources"} {
			equal(t, "the news", skipping(t, told), want)
		}
		if !w.modernServer {
			eventually(t, "the subscription ends", func() bool { return len(server.Requests("resources/unsubscribe")) == 1 })
		}
	})
}

func TestSubscriptionOutlastsAnotherClients(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, library(""))
		gw := gatewaytest.Start(t, publicLibrary, server.URL)
		leaver, toldLeaver := w.listener(t, gw, "s")
		stayer, told := w.listener(t, gw, "s")
		follow(t, leaver, server, toldLeaver)
		follow(t, stayer, server, told)
		if err := leaver.Unsubscribe(t.Context(), &sdk.UnsubscribeParams{URI: followed}); err != nil {
			t.Fatal(err)
		}
		server.Notify(mcpwire.ResourceUpdated, `{"uri":"doc://public/a/part"}`)
		equal(t, "the update", skipping(t, told), "doc://public/a/part")
		equal(t, "unsubscriptions", len(server.Requests("resources/unsubscribe")), 0)
	})
}

func TestSubscriptionEndsWhileItsServerIsDown(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, library(""))
	client, told := way{stdio: true}.listener(t, gatewaytest.Start(t, publicLibrary, server.URL), "s")
	follow(t, client, server, told)
	server.Stop()
	contains(t, call(t, client, "read", `{}`), "-32603")
	equal(t, "unsubscribing", client.Unsubscribe(t.Context(), &sdk.UnsubscribeParams{URI: followed}), nil)
	server.Start()
	eventually(t, "the server is reached", func() bool { return call(t, client, "read", `{}`) == "read ok" })
	equal(t, "subscriptions", len(server.Requests("resources/subscribe")), 1)
}
