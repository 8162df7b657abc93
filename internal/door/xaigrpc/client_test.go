package xaigrpc_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// retryPolicy is that of xAI's SDK.
const retryPolicy = `{"methodConfig":[{"name":[{}],"retryPolicy":{"maxAttempts":5,"initialBackoff":"0.01s",
	"maxBackoff":"0.01s","backoffMultiplier":2,"retryableStatusCodes":["UNAVAILABLE"]}}]}`

// client calls a gateway as xAI's SDK does.
type client struct {
	t      testing.TB
	ctx    context.Context
	conn   *grpc.ClientConn
	header metadata.MD // of the last completion
}

func dial(t testing.TB, url string) *client {
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(url, "http://"),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultServiceConfig(retryPolicy),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(20<<20), grpc.MaxCallSendMsgSize(20<<20)))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return &client{t: t, ctx: t.Context(), conn: conn}
}

func (c *client) withKey(key string) *client {
	return &client{t: c.t, conn: c.conn, ctx: metadata.AppendToOutgoingContext(c.ctx, "authorization", "Bearer "+key)}
}

func (c *client) invoke(method string, in, out any) error {
	return c.conn.Invoke(c.ctx, "/xai_api."+method, in, out, grpc.Header(&c.header))
}

func (c *client) sample(req *xaipb.Request) (*xaipb.Completion, error) {
	var out xaipb.Completion
	return &out, c.invoke("Chat/GetCompletion", req, &out)
}

func (c *client) chunks(req *xaipb.Request) ([]*xaipb.Chunk, error) {
	stream, err := c.conn.NewStream(c.ctx, &grpc.StreamDesc{ServerStreams: true}, "/xai_api.Chat/GetCompletionChunk", grpc.Header(&c.header))
	must(c.t, err)
	stream.SendMsg(req) // RecvMsg reports any failure
	var chunks []*xaipb.Chunk
	for {
		var chunk xaipb.Chunk
		if err := stream.RecvMsg(&chunk); errors.Is(err, io.EOF) {
			return chunks, nil
		} else if err != nil {
			return chunks, err
		}
		chunks = append(chunks, &chunk)
	}
}

func (c *client) stream(req *xaipb.Request) (*xaipb.Completion, error) {
	chunks, err := c.chunks(req)
	return fold(chunks), err
}

// fold follows the SDK's accumulator.
func fold(chunks []*xaipb.Chunk) *xaipb.Completion {
	var whole xaipb.Completion
	for _, chunk := range chunks {
		whole.Id, whole.Created, whole.Model, whole.Usage = chunk.Id, chunk.Created, chunk.Model, chunk.Usage
		whole.Citations = append(whole.Citations, chunk.Citations...)
		for _, piece := range chunk.Outputs {
			for len(whole.Outputs) <= int(piece.Index) {
				whole.Outputs = append(whole.Outputs, &xaipb.Output{Message: &xaipb.Said{}})
			}
			output := whole.Outputs[piece.Index]
			output.Index, output.FinishReason, output.Message.Role = piece.Index, piece.FinishReason, piece.Delta.Role
			output.Message.ToolCalls = append(output.Message.ToolCalls, piece.Delta.ToolCalls...)
			output.Message.Content += piece.Delta.Content
			output.Message.ReasoningContent += piece.Delta.ReasoningContent
			output.Message.EncryptedContent += piece.Delta.EncryptedContent
		}
	}
	return &whole
}

// replay follows the SDK's append(response), and then adds more messages.
func replay(t testing.TB, req *xaipb.Request, whole *xaipb.Completion, more string) {
	for _, output := range whole.Outputs {
		said := output.Message
		m := &xaipb.Message{
			Role: said.Role, Content: []*xaipb.Content{{Kind: &xaipb.Content_Text{Text: said.Content}}},
			ReasoningContent: said.ReasoningContent, EncryptedContent: said.EncryptedContent, ToolCalls: said.ToolCalls,
		}
		if said.Role == xaipb.Role_ROLE_TOOL {
			m.ToolCallId = said.ToolCalls[0].Id
		}
		req.Messages = append(req.Messages, m)
	}
	req.Messages = append(req.Messages, parse(t, more).Messages...)
}

// bothWays runs a test with sample and with stream.
func bothWays(t *testing.T, test func(*testing.T, func(*client, *xaipb.Request) (*xaipb.Completion, error))) {
	t.Run("plain", func(t *testing.T) { test(t, (*client).sample) })
	t.Run("streamed", func(t *testing.T) { test(t, (*client).stream) })
}

func parse(t testing.TB, text string) *xaipb.Request {
	t.Helper()
	var req xaipb.Request
	must(t, prototext.Unmarshal([]byte(text), &req))
	return &req
}

const (
	question = `messages{role:ROLE_USER content{text:"Who is our contact at Acme?"}} `
	readOnly = `tools{mcp{server_label:"crm" server_url:"$CRM" server_description:"Read-only CRM."
		allowed_tool_names:["search_contacts","get_contact"]}} `
	weather    = `tools{function{name:"weather" description:"The weather." parameters:'{"type":"object"}'}} `
	withOutput = `include:INCLUDE_MCP_CALL_OUTPUT `
)

// scene is a gateway between a scripted model and a CRM that only requests name.
type scene struct {
	*client
	gateway *gatewaytest.Gateway
	model   *modeltest.Server
	crm     *mcptest.Server
}

func newScene(t testing.TB, provider string, script ...modeltest.Turn) *scene {
	return newSceneWith(t, provider, "", script...)
}

// newSceneWith adds YAML, in which $CRM is the server's URL, to the config.
func newSceneWith(t testing.TB, provider, yaml string, script ...modeltest.Turn) *scene {
	s := &scene{model: modeltest.New(t, script...)}
	s.crm = mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts", "get_contact", "delete_contact")})
	s.gateway = gatewaytest.Start(t, "allow_urls: [%q]\nmodels:\n  mock:\n    provider: %s\n    base_url: %q\n    api_key: k\n%s",
		s.crm.Origin, provider, s.model.URL, strings.ReplaceAll(yaml, "$CRM", s.crm.URL))
	s.client = dial(t, s.gateway.URL)
	return s
}

// request reads the text format, in which $CRM is the server's URL.
func (s *scene) request(text string) *xaipb.Request {
	s.t.Helper()
	return parse(s.t, `model:"mock" n:1 `+strings.ReplaceAll(text, "$CRM", s.crm.URL))
}

func answer(whole *xaipb.Completion) string {
	return whole.Outputs[len(whole.Outputs)-1].Message.Content
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantStatus(t testing.TB, err error, code codes.Code, words string) {
	t.Helper()
	if got := status.Convert(err); got.Code() != code || !strings.Contains(got.Message(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}
