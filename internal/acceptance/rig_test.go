package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// rig is a gateway with one model, named mock.
type rig struct {
	*gatewaytest.Gateway
	t     *testing.T
	model *modeltest.Server
}

func modelYAML(model *modeltest.Server, provider string) string {
	return fmt.Sprintf("models:\n  mock: {provider: %s, base_url: %q, api_key: %s}\n", provider, model.URL, modeltest.Key)
}

func start(t *testing.T, model *modeltest.Server, yaml string, args ...any) *rig {
	t.Helper()
	return startOn(t, "openai-compatible", model, yaml, args...)
}

func startOn(t *testing.T, provider string, model *modeltest.Server, yaml string, args ...any) *rig {
	t.Helper()
	return &rig{gatewaytest.Start(t, "%s%s", modelYAML(model, provider), fmt.Sprintf(yaml, args...)), t, model}
}

// allowing is a config that lets requests name these servers.
func allowing(servers ...*mcptest.Server) string {
	var origins []string
	for _, s := range servers {
		origins = append(origins, s.Origin)
	}
	return "allow_urls: " + quote(origins)
}

// entry is an mcp entry; members is more JSON, such as `"allowed_tools":["a"]`.
func entry(label, url string, members ...string) string {
	members = append([]string{`"type":"mcp"`, `"server_label":` + quote(label)}, members...)
	if url != "" {
		members = append(members, `"server_url":`+quote(url))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func quote(v any) string {
	out, _ := json.Marshal(v)
	return string(out)
}

type reply struct {
	gatewaytest.Reply
	ID     string
	State  string `json:"status"`
	Output []item
	Usage  json.RawMessage
	Error  struct{ Message, Param string }
}

type item struct {
	Type, ID, Name, Status, Arguments, Output, Error string
	ServerLabel                                      string `json:"server_label"`
}

func (r reply) calls() []item {
	return slices.DeleteFunc(slices.Clone(r.Output), func(it item) bool { return it.Type != "mcp_call" })
}

// post sends a request with these members beside its model.
func (r *rig) post(members string, headers ...string) reply {
	r.t.Helper()
	out := reply{Reply: r.Post("/v1/responses", `{"model":"mock",`+members+`}`, headers...)}
	if strings.HasPrefix(out.Body, "{") {
		if err := json.Unmarshal([]byte(out.Body), &out); err != nil {
			r.t.Errorf("%v in %s", err, out.Body)
		}
	}
	return out
}

func tools(entries ...string) string {
	return `"input":"Go.","tools":[` + strings.Join(entries, ",") + `]`
}

// ask sends a request that must complete.
func (r *rig) ask(entries ...string) reply {
	r.t.Helper()
	out := r.post(tools(entries...))
	if out.State != "completed" {
		r.t.Fatalf("%d %s", out.Status, out.Body)
	}
	return out
}

// refused wants an error with this status that says all these things.
func (r *rig) refused(out reply, status int, says ...string) {
	r.t.Helper()
	if out.Status != status {
		r.t.Errorf("status %d, want %d: %s", out.Status, status, out.Body)
	}
	contains(r.t, out.Error.Message, says...)
}

// calling is a model that makes these calls at the start of each request, and then answers.
func calling(t *testing.T, turn modeltest.Turn) *modeltest.Server {
	return modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		if r.Steps[len(r.Steps)-1].Kind == "result" {
			return modeltest.Say("Done.")
		}
		return turn
	})
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func contains(t *testing.T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s, part) {
			t.Errorf("%q is not in %.2000s", part, s)
		}
	}
}

func lacks(t *testing.T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(s, part) {
			t.Errorf("%q is in %.2000s", part, s)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened: %s", what)
		}
	}
}
