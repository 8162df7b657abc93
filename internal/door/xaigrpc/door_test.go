package xaigrpc_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestAFailureAfterACallIsNotRetried(t *testing.T) {
	bothWays(t, func(t *testing.T, ask ask) {
		failure := modeltest.Fail(http.StatusServiceUnavailable, "overloaded")
		failure.Header = http.Header{"Retry-After": {"3600"}}
		s := newScene(t, "xai", modeltest.Call("get_contact", `{}`), failure)
		_, err := ask(s.client, s.request(question+readOnly))
		wantStatus(t, err, codes.Internal, "overloaded")
		equal(t, "calls", s.crm.Called(), []string{"get_contact"})
	})
}

func TestAFailureAfterACallNamesTheStoredResponse(t *testing.T) {
	bothWays(t, func(t *testing.T, ask ask) {
		s := newScene(t, "xai", modeltest.Call("get_contact", `{}`), modeltest.Fail(http.StatusBadRequest, "no"), modeltest.Say("Ada."))
		_, err := ask(s.client, s.request(question+readOnly+" store_messages:true"))
		wantStatus(t, err, codes.InvalidArgument, "stored as response ")
		id := err.Error()[strings.LastIndexByte(err.Error(), ' ')+1:]

		whole, err := ask(s.client, s.request(readOnly+` previous_response_id:"`+id+`"`))
		must(t, err)
		equal(t, "answer", answer(whole), "Ada.")
		equal(t, "what the model was told", s.model.Last().Texts("result"), []string{"get_contact ok"})
	})
}

// A client repeats a call whose connection breaks, unless it has had the headers.
func TestHeadersArriveWhileTheFirstToolRuns(t *testing.T) {
	s := newScene(t, "xai", modeltest.Call("get_contact", `{}`))
	started, ended := make(chan struct{}), make(chan struct{})
	s.crm.SetTools(mcptest.Tool{Name: "get_contact", Handler: func(c *mcptest.Call) (string, error) {
		close(started)
		defer close(ended)
		return mcptest.Hang(c)
	}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream, err := s.conn.NewStream(ctx, &grpc.StreamDesc{}, "/xai_api.Chat/GetCompletion")
	must(t, err)
	must(t, stream.SendMsg(s.request(question+readOnly)))
	<-started
	header, err := stream.Header()
	must(t, err)
	equal(t, "content type", header.Get("content-type"), []string{"application/grpc"})

	cancel()
	<-ended // a caller that leaves ends the tool's call too
}

func TestMessagesUpToTheLimit(t *testing.T) {
	s := newSceneWith(t, "xai", "limits: {request_size: 6 MiB}")
	req := s.request(question)
	req.Messages[0].Content[0].Kind = &xaipb.Content_Text{Text: strings.Repeat("x", 5<<20)} // past gRPC's usual 4 MiB
	_, err := s.sample(req)
	must(t, err)
	req.Messages = append(req.Messages, req.Messages[0])
	_, err = s.sample(req)
	wantStatus(t, err, codes.ResourceExhausted, "limits.request_size")
	err = s.conn.Invoke(t.Context(), "/xai_api.Chat/GetCompletion", req, &xaipb.Completion{}, grpc.UseCompressor(gzip.Name))
	wantStatus(t, err, codes.ResourceExhausted, "limits.request_size")
}

func TestFieldsAreCountedBeforeTheyAreDecoded(t *testing.T) {
	s := newScene(t, "xai")
	req := s.request(question)
	req.Messages[0].ProtoReflect().SetUnknown([]byte(strings.Repeat("\x0a\x00", rawjson.MaxValues))) // empty contents
	_, err := s.sample(req)
	wantStatus(t, err, codes.InvalidArgument, "the limit is 2000000")
}

func TestACompressedRequestIsChargedAtItsExpandedSize(t *testing.T) {
	s := newSceneWith(t, "xai", "limits: {request_size: 1 MiB, in_flight_size: 1 MiB}", modeltest.Turn{Wait: t.Context().Done()})
	req := s.request(question)
	req.Messages[0].Content[0].Kind = &xaipb.Content_Text{Text: strings.Repeat("x", 900<<10)}
	held, err := s.conn.NewStream(t.Context(), &grpc.StreamDesc{}, "/xai_api.Chat/GetCompletion", grpc.UseCompressor(gzip.Name))
	must(t, err)
	must(t, held.SendMsg(req))
	_, err = held.Header()
	must(t, err)
	err = s.conn.Invoke(t.Context(), "/xai_api.Chat/GetCompletion", req, &xaipb.Completion{}, grpc.UseCompressor(gzip.Name))
	wantStatus(t, err, codes.ResourceExhausted, "limits.in_flight_size")
}

func TestCallersAreKeptApart(t *testing.T) {
	s := newSceneWith(t, "xai", fmt.Sprintf(`servers:
  crm: {server_url: "$CRM"}
profiles:
  sales: {keys: ["sha256:%x"], servers: {crm: {allowed_tools: [get_contact]}}}
  support: {keys: ["sha256:%x"], servers: {crm: {}}}`, sha256.Sum256([]byte("sales")), sha256.Sum256([]byte("support"))))
	req := s.request(question + `store_messages:true tools{mcp{server_url:"$CRM"}}`)
	for _, stranger := range []*client{s.client, s.withKey("guess")} {
		_, err := stranger.sample(req)
		wantStatus(t, err, codes.Unauthenticated, "key")
		wantStatus(t, stranger.invoke("Models/ListLanguageModels", &xaipb.Empty{}, &xaipb.Models{}), codes.Unauthenticated, "key")
	}
	whole, err := s.withKey("sales").sample(req)
	must(t, err)
	equal(t, "tools, with an empty list", s.model.Last().ToolNames(), []string{"mcp__get_contact"})
	for _, method := range []string{"Chat/GetStoredCompletion", "Chat/DeleteStoredCompletion"} {
		wantStatus(t, s.withKey("support").invoke(method, &xaipb.Stored{ResponseId: whole.Id}, &xaipb.Empty{}), codes.NotFound, "no stored")
		must(t, s.withKey("sales").invoke(method, &xaipb.Stored{ResponseId: whole.Id}, &xaipb.Empty{}))
	}
}

func TestModels(t *testing.T) {
	s := newScene(t, "xai")
	var list xaipb.Models
	must(t, s.invoke("Models/ListLanguageModels", &xaipb.Empty{}, &list))
	equal(t, "list", line(&list), `models:{name:"mock"}`)
	var model xaipb.Model
	must(t, s.invoke("Models/GetLanguageModel", &xaipb.Model{Name: "mock"}, &model))
	equal(t, "name", model.Name, "mock")
	wantStatus(t, s.invoke("Models/GetLanguageModel", &xaipb.Model{Name: "grok"}, &model), codes.NotFound, `"grok"`)
}

func TestOtherMethodsAndProtocolsAreRefused(t *testing.T) {
	s := newScene(t, "xai")
	for _, method := range []string{"Chat/StartDeferredCompletion", "Auth/get_api_key_info", "Models/ListEmbeddingModels"} {
		wantStatus(t, s.invoke(method, &xaipb.Empty{}, &xaipb.Empty{}), codes.Unimplemented, "does not serve /xai_api."+method)
	}
	for _, kind := range []string{"application/json", "application/connect+proto", "application/grpc-web", "application/grpc+json"} {
		equal(t, kind, s.gateway.Post("/xai_api.Chat/GetCompletion", "{}", "Content-Type", kind).Status, http.StatusUnsupportedMediaType)
	}
}

func TestBrokenFramesAreInvalid(t *testing.T) {
	s := newScene(t, "xai")
	for name, body := range map[string]string{
		"not protobuf": "\x00\x00\x00\x00\x02\xff\xff",
		"not UTF-8":    "\x00\x00\x00\x00\x03\x12\x01\xff",
	} {
		r := httptest.NewRequest(http.MethodPost, s.gateway.URL+"/xai_api.Chat/GetCompletion", strings.NewReader(body))
		r.Header.Set("Content-Type", "application/grpc")
		r.RemoteAddr = "127.0.0.1:1"
		w := httptest.NewRecorder()
		s.gateway.Handler().ServeHTTP(w, r)
		equal(t, name, w.Result().Trailer.Get("Grpc-Status"), fmt.Sprint(int(codes.InvalidArgument)))
	}
}
