package mcptest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m, malformed := mcpwire.Parse(body)
	params := object(string(m.Params))
	c := &Call{server: s, Context: r.Context(), stream: &stream{w: w}, Request: Request{
		HTTPMethod: r.Method, URI: r.RequestURI, Header: r.Header,
		ID: string(m.ID), Method: m.Method, Params: string(m.Params),
		Name: params.Text("name"), Arguments: string(params.Get("arguments")),
	}}
	session := r.Header.Get(mcpwire.HeaderSessionID)
	s.mu.Lock()
	s.requests = append(s.requests, c.Request)
	o, known := s.options, s.sessions[session]
	s.mu.Unlock()

	switch {
	case o.Intercept != nil && o.Intercept(w, c.Request):
	case r.Method != http.MethodPost && o.Modern, r.Method == http.MethodGet && o.Quiet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.Method == http.MethodPost && malformed != nil:
		http.Error(w, malformed.Error(), http.StatusBadRequest)
	case o.Modern:
		s.serveModern(c, m, o)
	case m.Method == "initialize":
		session = rand.Text()
		s.setSession(session, true)
		w.Header().Set(mcpwire.HeaderSessionID, session)
		s.serveMessage(c, m, o)
	case session == "":
		http.Error(w, "missing session ID", http.StatusBadRequest)
	case !known:
		http.Error(w, "session not found", http.StatusNotFound)
	case r.Method == http.MethodGet:
		s.hold(c, func() { c.stream.begin() })
	case r.Method == http.MethodDelete:
		s.setSession(session, false)
	default:
		s.serveMessage(c, m, o)
	}
}

func (s *Server) setSession(id string, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[id] = known
}

func (s *Server) serveModern(c *Call, m mcpwire.Message, o Options) {
	params := object(c.Params)
	revision := params.Object("_meta").Text(mcpwire.MetaProtocolVersion)
	refusal := mcpwire.CheckHeaders(c.Header, revision, c.Method, params)
	if revision != mcpwire.Modern {
		refusal = mcpwire.UnsupportedVersion(revision)
		refusal.Data = rawjson.Of(map[string]any{"supported": []string{mcpwire.Modern}, "requested": revision})
	}
	switch {
	case refusal != nil:
		c.stream.reply(refusal.HTTPStatus(), mcpwire.Message{ID: m.ID, Error: refusal})
	case c.Method == "subscriptions/listen" && !o.Quiet:
		c.stream.subscription = m.ID
		s.hold(c, func() {
			c.Notify("notifications/subscriptions/acknowledged", string(params.Without("_meta").Encode()))
		})
	default:
		s.serveMessage(c, m, o)
	}
}

// hold keeps c's stream open for [Server.Notify].
func (s *Server) hold(c *Call, open func()) {
	s.mu.Lock()
	s.streams[c.stream] = true
	open()
	s.mu.Unlock()
	<-c.Context.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.streams, c.stream)
}

func (s *Server) serveMessage(c *Call, m mcpwire.Message, o Options) {
	s.mu.Lock()
	if c.Method == "tools/call" {
		s.calls = append(s.calls, c.Request)
	}
	if asked := s.asks[c.ID]; asked != nil && m.IsResponse() {
		delete(s.asks, c.ID)
		asked <- m
	}
	s.mu.Unlock()
	if !m.IsRequest() {
		c.stream.w.WriteHeader(http.StatusAccepted)
		return
	}

	result, err := o.handle(c)
	if errors.Is(err, errDrop) {
		panic(http.ErrAbortHandler)
	}
	if status, ok := errors.AsType[statusError](err); ok {
		c.stream.w.WriteHeader(int(status))
		return
	}
	answer, status := mcpwire.Message{ID: m.ID, Result: jsontext.Value(result)}, http.StatusOK
	if err != nil {
		refusal, _ := errors.AsType[*mcpwire.Error](err)
		if answer.Error = cmp.Or(refusal, mcpwire.Errorf(mcpwire.CodeInternal, "%v", err)); o.Modern {
			status = answer.Error.HTTPStatus()
		}
	}
	if o.SSE || c.stream.begun {
		c.stream.send(answer)
	} else {
		c.stream.reply(status, answer)
	}
}

func (o Options) handle(c *Call) (string, error) {
	if handler := o.Methods[c.Method]; handler != nil {
		return handler(c)
	}
	tools := o.Tools
	if o.ToolsFor != nil {
		tools = o.ToolsFor(c.Header)
	}
	switch c.Method {
	case "initialize":
		return o.introduce("protocolVersion", object(c.Params).Get("protocolVersion")), nil
	case "server/discover":
		return o.introduce("supportedVersions", rawjson.Of([]string{mcpwire.Modern})), nil
	case "ping", "logging/setLevel":
		return "{}", nil
	case "tools/list":
		return o.page(tools, object(c.Params).Text("cursor")), nil
	case "tools/call":
		i := slices.IndexFunc(tools, func(t Tool) bool { return t.name() == c.Name })
		if i < 0 {
			return "", mcpwire.Errorf(mcpwire.CodeInvalidParams, "unknown tool %q", c.Name)
		} else if tools[i].Handler != nil {
			return tools[i].Handler(c)
		}
		return cmp.Or(tools[i].Result, Text(c.Name+" ok")), nil
	}
	return "", mcpwire.Errorf(mcpwire.CodeMethodNotFound, "unknown method %q", c.Method)
}

func (o Options) introduce(versionKey string, version jsontext.Value) string {
	capabilities := map[string]map[string]bool{"tools": {"listChanged": !o.Quiet}, "logging": {}}
	for method := range o.Methods {
		switch group, _, _ := strings.Cut(method, "/"); group {
		case "prompts":
			capabilities[group] = map[string]bool{"listChanged": !o.Quiet}
		case "resources":
			capabilities[group] = map[string]bool{"listChanged": !o.Quiet, "subscribe": o.Methods["resources/subscribe"] != nil}
		case "completion":
			capabilities["completions"] = map[string]bool{}
		}
	}
	result := map[string]any{versionKey: version, "capabilities": capabilities}
	if o.Instructions != "" {
		result["instructions"] = o.Instructions
	}
	if !o.Modern {
		result["serverInfo"] = map[string]string{"name": "mcptest", "version": "1"}
	}
	return o.cacheable(object(string(rawjson.Of(result))))
}

func (o Options) page(tools []Tool, cursor string) string {
	start, _ := strconv.Atoi(strings.Trim(cursor, "p/="))
	start = min(start, len(tools))
	end := min(start+cmp.Or(o.PageSize, len(tools)), len(tools))
	var definitions []jsontext.Value
	for _, tool := range tools[start:end] {
		definitions = append(definitions, tool.definition())
	}
	result := rawjson.Object{{Name: "tools", Value: rawjson.Array(definitions)}}
	if end < len(tools) {
		result = result.With("nextCursor", rawjson.Quote(fmt.Sprintf("p/%d==", end)))
	}
	return o.cacheable(result)
}

func (o Options) cacheable(result rawjson.Object) string {
	if o.Modern {
		result = append(result, object(`{"resultType":"complete","ttlMs":0,"cacheScope":"private"}`)...)
	}
	return string(result.Encode())
}

// stream is the response to one request.
type stream struct {
	mu           sync.Mutex
	w            http.ResponseWriter
	begun        bool
	subscription jsontext.Value // the id of subscriptions/listen
}

func (s *stream) begin() {
	if !s.begun {
		s.begun = true
		mcpwire.SetEventHeaders(s.w.Header())
		s.w.(http.Flusher).Flush()
	}
}

func (s *stream) send(m mcpwire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begin()
	mcpwire.WriteEvent(s.w, m)
	s.w.(http.Flusher).Flush()
}

func (s *stream) notify(method, params string) {
	if s.subscription != nil {
		meta := rawjson.Object{{Name: mcpwire.MetaSubscriptionID, Value: s.subscription}}
		params = string(object(params).With("_meta", meta.Encode()).Encode())
	}
	s.send(mcpwire.Message{Method: method, Params: jsontext.Value(params)})
}

func (s *stream) reply(status int, m mcpwire.Message) {
	body := m.Encode()
	s.w.Header().Set("Content-Type", "application/json")
	s.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	s.w.WriteHeader(status)
	s.w.Write(body)
}
