// Package responses serves the Responses API, as xAI speaks it under /v1 and as
// OpenAI does under /openai/v1. It only translates: the loop does the work.
package responses

import (
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// exchange is one request and its reply.
type exchange struct {
	*flavour
	loop   *loop.Loop
	caller policy.Caller
	w      http.ResponseWriter
	r      *http.Request
}

// methods holds the handlers of one path. A handler that fails has sent nothing.
type methods map[string]func(*exchange) error

// Mount adds the routes of both flavours to mux.
func Mount(mux *http.ServeMux, l *loop.Loop, admit door.Admit) {
	routes := map[string]methods{
		"/responses":                  {http.MethodPost: (*exchange).create},
		"/responses/{id}":             {http.MethodGet: (*exchange).retrieve, http.MethodDelete: (*exchange).delete},
		"/responses/{id}/input_items": {http.MethodGet: (*exchange).listInput},
		"/models":                     {http.MethodGet: (*exchange).listModels},
		"/models/{id...}":             {http.MethodGet: (*exchange).describeModel},
		"/":                           nil,
	}
	for _, f := range flavours {
		for path, handlers := range routes {
			mux.HandleFunc(f.prefix+path, func(w http.ResponseWriter, r *http.Request) {
				x := &exchange{flavour: &f, loop: l, w: w, r: r}
				if err := x.serve(admit, handlers); err != nil {
					x.fail(err, nil)
				}
			})
		}
	}
}

func (x *exchange) serve(admit door.Admit, handlers methods) (err error) {
	if x.caller, err = admit(x.w, x.r); err != nil {
		return err
	}
	if handlers == nil {
		return fault.New(fault.NotFound, "nothing is served at %s; this gateway has %s/responses and %[2]s/models", text.Line(x.r.URL.Path, maxQuoted), x.prefix)
	}
	handle, ok := handlers[x.r.Method]
	if !ok {
		allowed := strings.Join(slices.Sorted(maps.Keys(handlers)), ", ")
		x.w.Header().Set("Allow", allowed)
		return withStatus{fault.New(fault.Invalid, "this path takes only %s", allowed), http.StatusMethodNotAllowed}
	}
	return handle(x)
}

func (x *exchange) create() error {
	if err := checkContentType(x.r.Header); err != nil {
		return err
	}
	body, err := door.ReadBody(x.w, x.r, x.loop.Gate.Config().Limits.RequestBytes)
	if err != nil {
		return err
	}
	req, err := decodeRequest(body, x.flavour, x.storedItems())
	if err != nil {
		return err
	}
	req.Caller = x.caller
	events, err := x.loop.Run(x.r.Context(), &req.Request)
	if err != nil {
		return err
	}

	relay := x.replyAtEnd
	if req.Stream {
		s := &stream{flavour: x.flavour, source: &eventSource{w: x.w, r: x.r}}
		defer s.source.close()
		relay = s.relay
	}
	for event := range events {
		if event.Kind == convo.Started {
			door.AddNotes(x.w.Header(), slices.Concat(req.warnings, event.Response.Warnings), event.Response.Findings)
		}
		if !relay(event) {
			break // the client has gone, and leaving the range ends the run
		}
	}
	return nil
}

// replyAtEnd is [stream.relay] for a client that wants only the whole response.
func (x *exchange) replyAtEnd(event convo.Event) bool {
	switch response := event.Response; {
	case event.Kind != convo.Finished:
	case response.Err == nil:
		x.reply(http.StatusOK, x.wholeResponse(response))
	case response.CalledServers():
		x.w.Header().Set("X-Should-Retry", "false") // SDKs repeat a 429 or a 5xx, and with it the tool
		x.fail(response.Err, response)
	default:
		x.fail(response.Err, nil)
	}
	return true
}

// checkContentType holds a web page to JSON, which a browser cannot send to
// another site unasked. Other clients are spared: curl -d calls its body a form.
func checkContentType(header http.Header) error {
	if len(header["Origin"]) == 0 {
		return nil
	}
	if mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type")); mediaType == "application/json" {
		return nil
	}
	return withStatus{fault.New(fault.Invalid, "send the request with Content-Type: application/json"), http.StatusUnsupportedMediaType}
}

func (x *exchange) reply(status int, body buffer) {
	header := x.w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	x.w.WriteHeader(status)
	defer door.Sending(x.w, x.r, len(body))()
	_, _ = x.w.Write(body) // nobody is left to tell
}
