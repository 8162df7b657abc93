// Package mcptest is a recording MCP server on a loopback socket. Definitions,
// arguments and results are raw JSON text, so tests can assert on exact bytes.
//
//	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_note", "erase_note")})
//	// Point the code under test at server.URL.
//	if got := server.Called(); !slices.Equal(got, []string{"get_note"}) { … }
package mcptest

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/socket"
)

// Options describe a [Server]. The zero value is a legacy server with sessions
// and no tools, which answers in JSON.
type Options struct {
	Tools        []Tool
	ToolsFor     func(http.Header) []Tool // in place of Tools, when they depend on who asks
	Instructions string
	PageSize     int // tools in a page; 0 for all

	Modern bool // speak 2026-07-28 alone
	SSE    bool // answer with event streams
	Quiet  bool // offer no stream for list changes

	// Methods serves other methods, such as "resources/read", or replaces the
	// server's own. Their capabilities are declared.
	Methods map[string]Handler

	// Intercept sees each request once it is recorded, and returns true if it
	// has dealt with it.
	Intercept func(http.ResponseWriter, Request) bool
}

// Request is the record of one HTTP request.
type Request struct {
	HTTPMethod string
	URI        string // path and query
	Header     http.Header

	ID     string // as JSON; "" in a notification
	Method string // of JSON-RPC; "" for a GET, a DELETE or a response
	Params string

	Name      string // of the tool or prompt
	Arguments string
}

// Server is a running MCP server. It answers on every path.
type Server struct {
	*socket.Server
	URL string // http://127.0.0.1:PORT/mcp

	mu       sync.Mutex
	options  Options
	requests []Request
	calls    []Request
	sessions map[string]bool
	streams  map[*stream]bool
	asks     map[string]chan mcpwire.Message
}

// New starts a server, which stops when the test ends.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{
		options: options, sessions: make(map[string]bool),
		streams: make(map[*stream]bool), asks: make(map[string]chan mcpwire.Message),
	}
	s.Server = socket.New(t, http.HandlerFunc(s.serveHTTP))
	s.URL = s.Origin + "/mcp"
	return s
}

// Start brings a stopped server back at the same address. It has forgotten its
// sessions, and kept its records.
func (s *Server) Start() {
	s.mu.Lock()
	clear(s.sessions)
	s.mu.Unlock()
	s.Server.Start()
}

// Restart is Stop and then Start.
func (s *Server) Restart() {
	s.Stop()
	s.Start()
}

// Configure changes the server's options, and tells no client.
func (s *Server) Configure(change func(*Options)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.options)
}

// SetTools replaces the tools and announces the change. Clients hear of it a
// moment after it returns, so wait for the effect.
func (s *Server) SetTools(tools ...Tool) {
	s.Configure(func(o *Options) { o.Tools = tools })
	s.Notify("notifications/tools/list_changed", "{}")
}

// Notify sends a notification on every open GET or subscriptions/listen stream.
func (s *Server) Notify(method, params string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for stream := range s.streams {
		stream.notify(method, params)
	}
}

// Calls returns the tools/call requests that got past the session check, in
// order, whether or not the tool exists.
func (s *Server) Calls() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Called returns the names in [Server.Calls].
func (s *Server) Called() []string {
	var names []string
	for _, call := range s.Calls() {
		names = append(names, call.Name)
	}
	return names
}

// Requests returns the requests with any of the given JSON-RPC methods, or with
// no methods, every HTTP request. Refused ones are included.
func (s *Server) Requests(methods ...string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool {
		return len(methods) > 0 && !slices.Contains(methods, r.Method)
	})
}
