//go:build faults

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// client calls one gateway. It may be used from any goroutine.
type client struct {
	*http.Client
	ctx    context.Context
	origin string
}

func newHTTPClient(t *testing.T) *http.Client {
	c := &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
	t.Cleanup(c.CloseIdleConnections)
	return c
}

func (c client) address() string {
	_, address, _ := strings.Cut(c.origin, "//")
	return address
}

// reply is a response read whole. If none came, status is 0 and body says why.
type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) String() string { return fmt.Sprintf("%d %.300s", r.status, r.body) }

func (r reply) says(s string) bool { return strings.Contains(r.body, s) }

// open sends a request. headers are names and values, in turn.
func (c client) open(method, path string, body io.Reader, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(c.ctx, method, c.origin+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return c.Do(req)
}

func (c client) send(method, path string, body io.Reader, headers ...string) reply {
	return read(c.open(method, path, body, headers...))
}

func read(res *http.Response, err error) reply {
	if err != nil {
		return reply{body: err.Error()}
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	maps.Copy(res.Header, res.Trailer)
	return reply{res.StatusCode, res.Header, string(text)}
}

func (c client) get(path string) reply { return c.send(http.MethodGet, path, nil) }

func (c client) post(path, body string, headers ...string) reply {
	return c.send(http.MethodPost, path, strings.NewReader(body), headers...)
}

// call makes a tool call on /mcp.
func (c client) call(tool, arguments string, headers ...string) reply {
	return c.post("/mcp", toolCall(tool, arguments), headers...)
}

func toolCall(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

// initialize returns the id of a new MCP session, or "".
func (c client) initialize() string {
	return c.post("/mcp", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":
		{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"faults","version":"1"}}}`).header.Get("Mcp-Session-Id")
}

// response is what the Responses API answered. Its ID is set only if it was acknowledged.
type response struct {
	reply
	ID     string
	Output []struct{ Type, ID string }
}

// approval returns the id of the request for approval that it ends with, or "".
func (r response) approval() string {
	if n := len(r.Output); n > 0 && r.Output[n-1].Type == "mcp_approval_request" {
		return r.Output[n-1].ID
	}
	return ""
}

// respond sends a request for the model mock, with these other members.
func (c client) respond(members string, args ...any) response {
	r := response{reply: c.post("/v1/responses", `{"model":"mock",`+fmt.Sprintf(members, args...)+"}")}
	if r.status == http.StatusOK {
		json.Unmarshal([]byte(r.body), &r)
	}
	return r
}

// metric returns the value of a metric that has no labels.
func metric(t *testing.T, page, name string) (value float64) {
	t.Helper()
	_, rest, _ := strings.Cut(page, "\n"+name+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		t.Fatalf("no metric %s in %.300s", name, page)
	}
	return value
}

// chat calls the gRPC door.
type chat func(*xaipb.Request, ...grpc.CallOption) reply

func (c client) dial(t *testing.T, options ...grpc.DialOption) chat {
	options = append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, options...)
	conn, err := grpc.NewClient("passthrough:///"+c.address(), options...)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return func(req *xaipb.Request, options ...grpc.CallOption) reply {
		ctx, cancel := context.WithTimeout(c.ctx, patience)
		defer cancel()
		var out xaipb.Completion
		if err := conn.Invoke(ctx, "/xai_api.Chat/GetCompletion", req, &out, options...); err != nil {
			return reply{body: err.Error()}
		}
		return reply{status: http.StatusOK, body: out.String()}
	}
}

func chatRequest(text string, labels ...string) *xaipb.Request {
	req := &xaipb.Request{Model: "mock", Messages: []*xaipb.Message{{
		Role: xaipb.Role_ROLE_USER, Content: []*xaipb.Content{{Kind: &xaipb.Content_Text{Text: text}}},
	}}}
	for _, label := range labels {
		req.Tools = append(req.Tools, &xaipb.Tool{Kind: &xaipb.Tool_Mcp{Mcp: &xaipb.MCP{ServerLabel: label}}})
	}
	return req
}

// obedient is a model that, told "TOOL ID", calls that tool whether or not it was
// offered. It then repeats all that it has been told, and the result.
func obedient(t *testing.T) *modeltest.Server {
	return modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		last := r.Steps[len(r.Steps)-1]
		if tool, id, ok := strings.Cut(last.Text, " "); ok && last.Kind == "user" {
			return modeltest.Call(tool, withID(id))
		}
		var heard []string
		for _, step := range r.Steps {
			if step.Kind == "user" {
				heard = append(heard, step.Text)
			}
		}
		return modeltest.Say(fmt.Sprintf("Heard %s. Got %.200s.", strings.Join(heard, ", "), last.Text))
	})
}

func withID(id string) string { return `{"id":"` + id + `"}` }

func modelYAML(url string) string {
	return fmt.Sprintf("models: {mock: {provider: openai-compatible, base_url: %q}}\n", url)
}

// crmTools offers the configured server crm, and can ask for the approvals that it requires.
const crmTools = `"tools":[{"type":"mcp","server_label":"crm","require_approval":{"never":{"tool_names":["get","stall"]}}}]`

func (c client) approve(previous, approval string) response {
	return c.respond(`"previous_response_id":%q,%s,"input":[{"type":"mcp_approval_response","approval_request_id":%q,"approve":true}]`,
		previous, crmTools, approval)
}
