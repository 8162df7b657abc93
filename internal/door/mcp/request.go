package mcp

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxTraceBytes is the most that W3C Trace Context and Baggage oblige anyone to pass on.
const maxTraceBytes = 8192 + len(`""`)

// channel carries what the door says to a client before the response: on a
// request's own stream, or on standard output. It is safe for concurrent use.
type channel interface {
	send(mcpwire.Message) error
}

// request is one request from a client, on either transport and in either era.
type request struct {
	mount
	view    *gate.View
	session *session        // nil over HTTP, unless a legacy client names one
	header  http.Header     // nil on stdio
	out     channel         // nil if the client takes nothing but the response
	leaving <-chan struct{} // closed when nothing more can come from the client

	id     jsontext.Value
	method string
	params rawjson.Object

	modern   bool
	can      capabilities
	logLevel string
	progress jsontext.Value // the client's token, if it wants progress
	trace    rawjson.Object
}

// read takes in a message, and tells its era.
func (r *request) read(m mcpwire.Message) *mcpwire.Error {
	r.id, r.method, r.params = m.ID, m.Method, rawjson.Split(m.Params)
	meta := rawjson.Split(r.params.Get("_meta"))
	if token := meta.Get(mcpwire.MetaProgressToken); token.Kind() == '"' || token.Kind() == '0' {
		r.progress = token
	}
	for _, key := range []string{"traceparent", "tracestate", "baggage"} {
		if value := meta.Get(key); value.Kind() == '"' && len(value) <= maxTraceBytes {
			r.trace = r.trace.With(key, value)
		}
	}
	stated, announced := meta.Text(mcpwire.MetaProtocolVersion), r.header.Get(mcpwire.HeaderProtocolVersion)
	legacyOrUnsaid := func(revision string) bool { return revision == "" || mcpwire.IsLegacy(revision) }
	switch {
	case stated == "" && r.method == "initialize": // the revision is still to be agreed
		return nil
	case legacyOrUnsaid(stated) && legacyOrUnsaid(announced) && r.method != "server/discover":
		return nil
	}
	r.modern = true
	if stated == "" && !legacyOrUnsaid(announced) && announced != mcpwire.Modern {
		return mcpwire.UnsupportedVersion(text.Prefix(announced, maxQuoted))
	}
	return r.readModern(stated, meta)
}

func (r *request) readModern(revision string, meta rawjson.Object) *mcpwire.Error {
	if revision == "" {
		return invalidParams("_meta needs the string %q", mcpwire.MetaProtocolVersion)
	}
	if r.header != nil {
		if err := mcpwire.CheckHeaders(r.header, revision, r.method, r.params); err != nil {
			return err
		}
	}
	if revision != mcpwire.Modern && !mcpwire.IsLegacy(revision) {
		return mcpwire.UnsupportedVersion(text.Prefix(revision, maxQuoted))
	}
	declared := meta.Get(mcpwire.MetaClientCapabilities)
	if declared.Kind() != '{' {
		return invalidParams("_meta needs the object %q", mcpwire.MetaClientCapabilities)
	}
	r.can, r.logLevel = readCapabilities(declared), meta.Text(mcpwire.MetaLogLevel)
	if !rawjson.Absent(meta.Get(mcpwire.MetaLogLevel)) {
		return checkLogLevel(r.logLevel)
	}
	return nil
}

// join gives a legacy request what its client has said earlier in the session.
func (r *request) join(s *session) {
	if r.session = s; !r.modern && r.out != nil {
		r.can, r.logLevel = s.settings()
	}
}

func checkLogLevel(level string) *mcpwire.Error {
	if mcpwire.LogSeverity(level) < 0 {
		return invalidParams("%q is not a log level; use one from debug to emergency, such as info", text.Prefix(level, maxQuoted))
	}
	return nil
}

// text returns a member of params that must be a string, and not empty.
func (r *request) text(name string) (string, error) {
	if value := r.params.Text(name); value != "" {
		return value, nil
	}
	return "", invalidParams("%s needs the string %q", r.method, name)
}

// peer returns the client as the gate presents it to a server.
func (r *request) peer() *mcpwire.Peer {
	peer := &mcpwire.Peer{Capabilities: r.can.encode(), Trace: r.trace}
	if r.session != nil {
		peer.Client = r.session.id
	}
	if r.out != nil && (r.progress != nil || r.logLevel != "") {
		peer.Progress, peer.LogLevel, peer.Notify = r.progress != nil, r.logLevel, r.notify
	}
	return peer
}

// notify passes on a server's progress or log message.
func (r *request) notify(method string, params jsontext.Value) {
	if method == "notifications/progress" {
		if r.progress == nil {
			return
		}
		params = rawjson.Split(params).With(mcpwire.MetaProgressToken, r.progress).Encode()
	} else if r.logLevel == "" {
		return
	}
	if r.out != nil {
		_ = r.out.send(mcpwire.Message{Method: method, Params: params}) // a client that has left cancels its request
	}
}
