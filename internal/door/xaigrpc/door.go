// Package xaigrpc serves xAI's native gRPC API, as the Python xai-sdk calls it.
// It only translates: the loop does the work.
package xaigrpc

import (
	"context"
	"net/http"
	"time"

	"connectrpc.com/connect/v2"
	"connectrpc.com/connect/v2/connectgzip"
	"connectrpc.com/connect/v2/connecthttp"
	"connectrpc.com/connect/v2/connectproto"
	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// services are all of xAI's, so that a call to any gets an answer that explains itself.
var services = []string{"Auth", "BatchMgmt", "Chat", "Collections", "Documents", "Embedder", "Files", "Image", "Models", "Sample", "Tokenize", "Video"}

var methods = map[string]func(*exchange, context.Context) error{
	"/xai_api.Chat/GetCompletion":          (*exchange).complete,
	"/xai_api.Chat/GetCompletionChunk":     (*exchange).completeInChunks,
	"/xai_api.Chat/GetStoredCompletion":    (*exchange).getStored,
	"/xai_api.Chat/DeleteStoredCompletion": (*exchange).deleteStored,
	"/xai_api.Models/ListLanguageModels":   (*exchange).listModels,
	"/xai_api.Models/GetLanguageModel":     (*exchange).getModel,
}

// exchange is one call and its answer.
type exchange struct {
	loop   *loop.Loop
	admit  door.Admit
	gzip   connect.Compressor
	w      http.ResponseWriter
	r      *http.Request
	caller policy.Caller
	stream connect.ServerStream
}

// Mount adds xAI's services to mux, whose server must speak HTTP/2.
func Mount(mux *http.ServeMux, l *loop.Loop, admit door.Admit) {
	gzip := connectgzip.New()
	for _, service := range services {
		mux.HandleFunc("POST /xai_api."+service+"/{method}", func(w http.ResponseWriter, r *http.Request) {
			(&exchange{loop: l, admit: admit, gzip: gzip, w: w, r: r}).serve()
		})
	}
}

// serve gives the call a server of its own, which lets the caller stay out of
// the context and the size limit follow a reload.
func (x *exchange) serve() {
	if kind := x.r.Header.Get("Content-Type"); kind != "application/grpc" && kind != "application/grpc+proto" {
		http.Error(x.w, "this path speaks only gRPC; for JSON use /v1/responses", http.StatusUnsupportedMediaType)
		return
	}
	// On the wire a unary answer is a stream of one. As a stream it can send its headers first.
	spec := connect.Spec{Procedure: x.r.URL.Path, StreamType: connect.StreamTypeServer}
	server, handlers := connect.NewServer(), routes{}
	server.Register(connect.Method{Spec: spec, Handler: x.dispatch})
	connecthttp.Mount(handlers, server,
		connecthttp.WithCompressors(meteredGzip{x.gzip, x.r}),
		connecthttp.WithCodecs(meteredProto{connectproto.NewBinaryCodec(), x.r}),
		connecthttp.WithReadMaxBytes(int(x.loop.Gate.Config().Limits.RequestBytes)))
	handlers[spec.Procedure].ServeHTTP(x.w, x.r)
}

type routes map[string]http.Handler

func (r routes) Handle(path string, h http.Handler) { r[path] = h }

func (x *exchange) dispatch(ctx context.Context, spec connect.Spec, stream connect.ServerStream) (err error) {
	x.stream = stream
	if x.caller, err = x.admit(x.w, x.r); err != nil {
		return status(ctx, err)
	}
	method, ok := methods[spec.Procedure]
	if !ok {
		return connect.Errorf(connect.CodeUnimplemented,
			"this gateway does not serve %s; it has chat completions (plain, streamed and stored) and language models", text.Line(spec.Procedure, maxQuoted))
	}
	return status(ctx, method(x, ctx))
}

func (x *exchange) send(message proto.Message) error {
	defer door.Sending(x.w, x.r, proto.Size(message))()
	err := x.stream.Send(message)
	_ = http.NewResponseController(x.w).SetWriteDeadline(time.Time{}) // or HTTP/2 would reset a quiet stream
	return err
}
