// Package modeltest is a scripted, recording model provider on a loopback socket.
//
// It speaks Responses, Chat Completions and Messages, by path, plain and
// streamed, and shares no code with the gateway's codecs. A request that a real
// provider would refuse gets a 400 and fails the test.
//
//	model := modeltest.New(t, modeltest.Call("get_contact", `{"id":7}`), modeltest.Say("Ada"))
//	// ... point a backend at model.URL, run it, then read model.Requests().
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/socket"
)

// Key is the API key in the entries that [Server.Model] returns.
const Key = "modeltest-provider-key"

// Server is a running provider. It lists the models mock, mock-large and other.
type Server struct {
	*socket.Server
	URL string // the base URL, which ends in /v1

	t      testing.TB
	answer func(*Request) Turn

	mu       sync.Mutex
	requests []*Request
}

// New starts a provider that answers with each turn in order, and then keeps
// repeating the last. With no script it says "ok". It stops when the test ends.
func New(t testing.TB, script ...Turn) *Server {
	if len(script) == 0 {
		script = []Turn{Say("ok")}
	}
	return NewFunc(t, func(r *Request) Turn { return script[min(r.Number, len(script))-1] })
}

// NewFunc starts a provider that asks answer, which may be called concurrently.
func NewFunc(t testing.TB, answer func(*Request) Turn) *Server {
	s := &Server{t: t, answer: answer}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/responses", s.handler(responses{}))
	mux.Handle("POST /v1/chat/completions", s.handler(chat{}))
	mux.Handle("POST /v1/messages", s.handler(messages{}))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, obj{"object": "list", "data": []obj{{"id": "mock"}, {"id": "mock-large"}, {"id": "other"}}})
	})
	s.Server = socket.New(t, mux)
	s.URL = s.Origin + "/v1"
	return s
}

// Providers returns one provider's name for each dialect.
func Providers() []string { return []string{"xai", "openai-compatible", "anthropic"} }

// Model returns an entry of models, under a name or glob, that leads here.
func (s *Server) Model(name, provider string) *config.Model {
	return &config.Model{Name: policy.Pattern{Text: name}, Provider: provider, BaseURL: config.Literal(s.URL), APIKey: config.Literal(Key)}
}

// Requests returns the requests for a turn so far, oldest first.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request, and fails the test if there was none.
func (s *Server) Last() *Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

type obj = map[string]any

// dialect is the provider's side of one API.
type dialect interface {
	name() convo.Dialect
	read(*Request) error
	whole(*Request, Turn) obj
	// stream sends a turn's content, and returns a function that sends its ending.
	stream(*Request, Turn, sender) (end func())
	failure(message string) obj
}

// sender sends one event, which is named if its data has a type.
type sender func(data any)

func (s *Server) handler(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, hr *http.Request) {
		body, err := io.ReadAll(hr.Body)
		if err != nil {
			return
		}
		r := &Request{Dialect: d.name(), Header: hr.Header, Body: string(body)}
		if err = d.read(r); err == nil {
			err = r.check()
		}
		s.mu.Lock()
		r.Number = len(s.requests) + 1
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		if err != nil {
			s.t.Errorf("a provider would refuse request %d: %v\n%.2000s", r.Number, err, body)
			writeJSON(w, http.StatusBadRequest, d.failure(err.Error()))
			return
		}
		turn := s.answer(r).resolve(r)
		if turn.Wait != nil {
			select {
			case <-turn.Wait:
			case <-hr.Context().Done():
				return
			}
		}
		reply(w, d, r, turn)
	}
}

func reply(w http.ResponseWriter, d dialect, r *Request, turn Turn) {
	maps.Copy(w.Header(), turn.Header)
	switch {
	case turn.Raw != "":
		w.Header().Set("Content-Type", "text/event-stream")
		if strings.ContainsAny(turn.Raw[:1], "{[") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(cmp.Or(turn.Status, http.StatusOK))
		io.WriteString(w, turn.Raw)
	case turn.Status != 0:
		writeJSON(w, turn.Status, d.failure(turn.Error))
	case r.Stream:
		w.Header().Set("Content-Type", "text/event-stream")
		send := events(w)
		end := d.stream(r, turn, send)
		if turn.Error != "" {
			send(d.failure(turn.Error))
		} else if !turn.Cut {
			end()
		}
	case turn.Error != "":
		writeJSON(w, http.StatusOK, d.failure(turn.Error))
	case turn.Cut:
		body := marshal(d.whole(r, turn))
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		w.Write(body[:len(body)/2])
	default:
		writeJSON(w, http.StatusOK, d.whole(r, turn))
	}
}

func events(w http.ResponseWriter) sender {
	return func(data any) {
		if o, ok := data.(obj); ok {
			if name, ok := o["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			data = marshal(o)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
		http.NewResponseController(w).Flush()
	}
}

func writeJSON(w http.ResponseWriter, status int, body obj) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	w.Write(marshal(body))
}

func marshal(v obj) []byte {
	out, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return out
}

// halves cuts s in two between characters, as a stream would.
func halves(s string) []string {
	runes := []rune(s)
	return slices.DeleteFunc([]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}, func(s string) bool { return s == "" })
}
