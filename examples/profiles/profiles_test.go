package profiles_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/cli"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestCheckPassesForEachProfile(t *testing.T) {
	for _, profile := range []string{"chatbot", "agent"} {
		var out strings.Builder
		env := cli.Env{Stdout: &out, Stderr: t.Output(), LookupEnv: func(string) (string, bool) { return "", false }}
		status := cli.Main(t.Context(), []string{"check", "--offline", "--profile", profile, "--format", "json"}, env)
		var report struct{ Findings []any }
		if err := json.Unmarshal([]byte(out.String()), &report); err != nil || status != 0 || len(report.Findings) > 0 {
			t.Errorf("%s: exit status %d, %v\n%s", profile, status, err, &out)
		}
	}
}

func TestWhatEachProfileSees(t *testing.T) {
	_, g := serve(t)
	for profile, want := range map[string][]string{
		"chatbot": {"create_ticket", "search_articles"},
		"agent":   {"create_ticket", "get_order", "refund_order", "search_articles"},
	} {
		listed, err := connect(t, g, profile, "decline").ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, tool := range listed.Tools {
			names = append(names, tool.Name)
		}
		if diff := cmp.Diff(want, names); diff != "" {
			t.Errorf("%s: %s", profile, diff)
		}
		definitions, _ := json.Marshal(listed.Tools)
		for _, word := range []string{`"audience"`, `"urgent"`} {
			if shown := strings.Contains(string(definitions), word); shown != (profile == "agent") {
				t.Errorf("%s is shown %s: %v", profile, word, shown)
			}
		}
	}
}

func TestWhatEachProfileMayCall(t *testing.T) {
	const refused = ""
	helpdesk, g := serve(t)
	for _, c := range []struct{ profile, answer, tool, arguments, serverGets string }{
		{"chatbot", "accept", "search_articles", `{"query":"returns","limit":5}`, `{"query":"returns","limit":5,"audience":"public"}`},
		{"chatbot", "accept", "search_articles", `{"query":"returns","limit":5,"audience":"staff"}`, refused},
		{"chatbot", "accept", "search_articles", `{"query":"returns","limit":500}`, refused},
		{"chatbot", "accept", "create_ticket", `{"subject":"Late","priority":"normal"}`, `{"subject":"Late","priority":"normal"}`},
		{"chatbot", "accept", "create_ticket", `{"subject":"Late","priority":"urgent"}`, refused},
		{"chatbot", "accept", "get_order", `{"order_id":"7"}`, refused},
		{"chatbot", "accept", "refund_order", `{"order_id":"7","amount":20}`, refused},

		{"agent", "decline", "search_articles", `{"query":"returns","audience":"staff"}`, `{"query":"returns","audience":"staff"}`},
		{"agent", "decline", "get_order", `{"order_id":"7"}`, `{"order_id":"7"}`},
		{"agent", "accept", "refund_order", `{"order_id":"7","amount":20}`, `{"order_id":"7","amount":20}`},
		{"agent", "decline", "refund_order", `{"order_id":"7","amount":20}`, refused},
		{"agent", "accept", "refund_order", `{"order_id":"7","amount":201}`, refused},
		{"agent", "accept", "delete_customer", `{"customer_id":"3"}`, refused},
	} {
		before := len(helpdesk.Calls())
		result, err := connect(t, g, c.profile, c.answer).CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
		got := ""
		for _, call := range helpdesk.Calls()[before:] {
			got += call.Arguments
		}
		if failed := err != nil || result.IsError; got != c.serverGets || failed != (got == refused) {
			t.Errorf("%+v: the server got %q, and the client %+v, %v", c, got, result, err)
		}
	}
}

// serve runs the example in front of a server with its catalogue. A profile's key is its name.
func serve(t *testing.T) (*mcptest.Server, *gatewaytest.Gateway) {
	var saved struct{ Tools []json.RawMessage }
	data, _ := os.ReadFile("helpdesk.json")
	if err := json.Unmarshal(data, &saved); err != nil {
		t.Fatal(err)
	}
	var tools []mcptest.Tool
	for _, definition := range saved.Tools {
		tools = append(tools, mcptest.Tool{Definition: string(definition)})
	}
	helpdesk := mcptest.New(t, mcptest.Options{Tools: tools})
	cfg, err := config.Load("tamis.yaml", func(name string) (string, bool) { return helpdesk.URL, name == "HELPDESK_URL" })
	if err != nil {
		t.Fatal(err)
	}
	for _, profile := range cfg.Profiles {
		profile.KeyHashes[0] = sha256.Sum256([]byte(profile.Name))
	}
	return helpdesk, gatewaytest.StartWith(t, cfg, gateway.Options{})
}

// connect returns a client whose user gives this answer to every request for approval.
func connect(t *testing.T, g *gatewaytest.Gateway, key, answer string) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "example"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: answer}, nil
		},
	})
	transport := &mcp.StreamableClientTransport{Endpoint: g.URL + "/mcp/helpdesk", HTTPClient: &http.Client{Transport: bearer(key)}}
	session, err := client.Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}
