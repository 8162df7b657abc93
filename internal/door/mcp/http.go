package mcp

import (
	"context"
	"mime"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

const (
	// keepAlivePeriod is well within the idle timeouts of proxies.
	keepAlivePeriod = 15 * time.Second
	// recheckDelay lets a reload finish: it replaces the keys just after the gate's policy.
	recheckDelay = 500 * time.Millisecond
)

// streamID stands in a session for its GET stream. No request's id is empty.
const streamID = ""

// exchange is one HTTP request and its response.
type exchange struct {
	request
	reply reply
	http  *http.Request
}

// ServeHTTP speaks Streamable HTTP for the server that the path value "label"
// names, or for all the caller's servers if there is none.
func (d *Door) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	x := &exchange{http: req, reply: reply{w: w, to: req}}
	x.label, x.header, x.leaving = req.PathValue("label"), req.Header, d.opts.Draining
	if acceptsEvents(req.Header) {
		x.out = &x.reply
	}
	if err := d.serveHTTP(x); err != nil {
		e := fault.From(err)
		if e.Kind == fault.Internal {
			d.opts.Logger.Error("an MCP request failed", "error", e.Cause)
		}
		x.reply.finish(door.Status(e.Kind), mcpwire.Message{ID: x.id, Error: d.wireError(e, false)})
	}
}

func (d *Door) serveHTTP(x *exchange) (err error) {
	if x.caller, err = d.opts.Admit(x.reply.w, x.http); err != nil {
		return err
	}
	if x.view, err = d.opts.Gate.Mount(x.caller, x.label); err != nil {
		return err
	}
	method := x.http.Method
	if method == http.MethodPost {
		return d.post(x)
	}
	if method != http.MethodGet && method != http.MethodDelete || x.header.Get(mcpwire.HeaderSessionID) == "" {
		x.reply.w.Header().Set("Allow", "POST, GET, DELETE")
		x.reply.refuse(http.StatusMethodNotAllowed, "this is a Streamable HTTP endpoint: POST a message; GET and DELETE need a session")
		return nil
	}
	return d.inSession(x, func() error {
		if method == http.MethodGet {
			return d.get(x)
		}
		x.session.end()
		x.reply.w.WriteHeader(http.StatusNoContent)
		return nil
	})
}

// inSession runs serve within the session that the request names, if it names one.
func (d *Door) inSession(x *exchange, serve func() error) error {
	if id := x.header.Get(mcpwire.HeaderSessionID); id != "" {
		s, err := d.enter(x.http.Context(), x.mount, id)
		if err != nil {
			return err
		}
		defer d.sessions.leave(x.mount, s)
		x.join(s)
	}
	return serve()
}

func (d *Door) post(x *exchange) error {
	if !isJSON(x.header.Get("Content-Type")) {
		x.reply.refuse(http.StatusUnsupportedMediaType, "Content-Type must be application/json")
		return nil
	}
	body, err := door.ReadBody(x.reply.w, x.http, d.opts.Gate.Config().Limits.RequestBytes)
	if err != nil {
		return err
	}
	m, refusal := mcpwire.ParseStrict(body)
	if refusal == nil && m.IsRequest() {
		refusal = x.read(m)
	}
	switch {
	case refusal != nil:
		x.reply.finish(http.StatusBadRequest, mcpwire.Message{ID: m.ID, Error: refusal})
	case x.modern:
		d.postModern(x)
	case x.method == "initialize":
		d.postInitialize(x)
	default:
		return d.inSession(x, func() error {
			d.postLegacy(x, m)
			return nil
		})
	}
	return nil
}

func (d *Door) postModern(x *exchange) {
	var response mcpwire.Message
	if x.method == methodListen {
		d.keepAlive(x.http.Context(), x, func(ctx context.Context) { response = d.respond(ctx, &x.request) })
	} else {
		response = d.respond(x.http.Context(), &x.request)
	}
	status := http.StatusOK
	if response.Error != nil {
		status = response.Error.HTTPStatus()
	}
	x.reply.finish(status, response)
}

// postInitialize opens the store, if this is the first session, while the servers are listed.
func (d *Door) postInitialize(x *exchange) {
	var (
		id      string
		err     error
		signing sync.WaitGroup
	)
	signing.Go(func() { id, err = d.newSessionID(x.http.Context(), &x.request) })
	response := d.respond(x.http.Context(), &x.request)
	if signing.Wait(); err == nil {
		x.reply.w.Header().Set(mcpwire.HeaderSessionID, id)
	} else if x.http.Context().Err() == nil {
		d.opts.Logger.Warn("an MCP client is served without a session, so without notifications or questions", "error", fault.From(err).Cause)
	}
	x.reply.finish(http.StatusOK, response)
}

func (d *Door) postLegacy(x *exchange, m mcpwire.Message) {
	ctx := x.http.Context()
	if !m.IsRequest() {
		if x.session != nil {
			x.session.receive(m)
		}
		x.reply.w.WriteHeader(http.StatusAccepted)
		return
	}
	if x.session != nil {
		var finish func()
		ctx, finish = x.session.begin(ctx, string(x.id))
		defer finish()
	}
	x.reply.finish(http.StatusOK, d.respond(ctx, &x.request))
}

// get holds a session's notification stream, in place of any earlier one.
func (d *Door) get(x *exchange) (err error) {
	if x.out == nil {
		x.reply.refuse(http.StatusNotAcceptable, "GET opens a stream; add text/event-stream to Accept")
		return nil
	}
	x.session.cancel(streamID)
	ctx, finish := x.session.begin(x.http.Context(), streamID)
	defer finish()
	d.keepAlive(ctx, x, func(ctx context.Context) {
		err = d.announce(ctx, &x.request, func() { _ = x.reply.comment() }) // a failure ends ctx
	})
	return err
}

// keepAlive runs a stream that has no end of its own. It ends it when the client
// stops reading, or a reload has taken away its key.
func (d *Door) keepAlive(ctx context.Context, x *exchange, stream func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	defer beating.Wait()
	defer cancel()
	reloaded := d.opts.Gate.Reloaded()
	beating.Go(func() {
		defer cancel()
		var recheck <-chan time.Time
		for beat, alive := time.Tick(keepAlivePeriod), true; alive; {
			select {
			case <-ctx.Done():
				return
			case <-reloaded:
				recheck, reloaded = time.After(recheckDelay), d.opts.Gate.Reloaded()
			case <-recheck:
				alive = d.stillAdmitted(x)
			case <-beat:
				alive = x.reply.comment() == nil
			}
		}
	})
	stream(ctx)
}

func (d *Door) stillAdmitted(x *exchange) bool {
	x.reply.mu.Lock() // a refusal sets headers
	defer x.reply.mu.Unlock()
	caller, err := d.opts.Admit(x.reply.w, x.http)
	if err != nil {
		return fault.From(err).Kind == fault.RateLimited
	}
	return caller.Owner() == x.caller.Owner()
}

func isJSON(contentType string) bool {
	if contentType != "application/json" {
		contentType, _, _ = mime.ParseMediaType(contentType) // "" if it is malformed
	}
	return contentType == "application/json"
}

func acceptsEvents(h http.Header) bool {
	accept := strings.Join(h["Accept"], ",")
	return accept == "" || strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*")
}
