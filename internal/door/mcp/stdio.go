package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const (
	// maxInFlight bounds the requests of one connection.
	maxInFlight = 256
	// slotPatience is how long reading pauses at that bound. Any longer, and the
	// answers and cancellations that would free a slot could never be read.
	slotPatience = 5 * time.Second
)

// connection is a client on a pair of byte streams.
type connection struct {
	door *Door
	mount
	session *session
	output  *output
	eof     chan struct{}

	slots     chan struct{}
	stalled   bool // the last wait for a slot was in vain
	announced bool // its legacy notifications have begun
	serving   sync.WaitGroup
}

type line struct {
	data []byte
	err  error
}

// ServeStdio serves one client until in ends and the requests in flight have
// been answered, or until ctx ends. A Read or a Write that is blocked then
// cannot be interrupted, and is left to return when its stream is closed.
func (d *Door) ServeStdio(ctx context.Context, caller policy.Caller, label string, in io.Reader, out io.Writer) error {
	if _, err := d.opts.Gate.Mount(caller, label); err != nil {
		return err
	}
	life, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	c := &connection{
		door: d, mount: mount{caller, label}, session: newSession(rand.Text(), 0),
		output: newOutput(life, out, fail), eof: make(chan struct{}), slots: make(chan struct{}, maxInFlight),
	}
	err := c.read(life, in)
	close(c.eof)
	c.serving.Wait()
	c.output.close()
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(err, context.Cause(life))
}

func (c *connection) read(ctx context.Context, in io.Reader) error {
	lines := make(chan line)
	go func() {
		defer close(lines)
		for data, err := range mcpwire.ReadLines(in, c.door.opts.Gate.Config().Limits.RequestBytes) {
			select {
			case lines <- line{data, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case l, more := <-lines:
			switch {
			case !more:
				return nil
			case errors.Is(l.err, mcpwire.ErrTooLarge):
				c.refuse(leadingID(l.data), mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%v; the operator can raise limits.request_size", l.err))
			case l.err != nil:
				return fmt.Errorf("reading from the client: %w", l.err)
			default:
				c.receive(ctx, l.data)
			}
		}
	}
}

func (c *connection) receive(ctx context.Context, data []byte) {
	m, refusal := mcpwire.ParseStrict(data)
	if refusal == nil && !m.IsRequest() {
		c.session.receive(m)
		if m.Method == "notifications/initialized" {
			c.announce(ctx)
		}
		return
	}
	r, err := c.newRequest()
	if refusal == nil {
		refusal = r.read(m)
	}
	if refusal == nil && err != nil {
		refusal = c.door.wireError(err, r.modern)
	}
	if refusal != nil {
		c.refuse(m.ID, refusal)
		return
	}
	r.join(c.session)
	switch r.method {
	case "initialize":
		c.session.setCapabilities(readCapabilities(r.params.Get("capabilities")))
		fallthrough
	case "logging/setLevel": // these two bear on the lines that follow
		_ = c.output.send(c.door.respond(ctx, r)) // a failure ends ctx
	default:
		c.start(ctx, r)
	}
}

func (c *connection) newRequest() (*request, error) {
	view, err := c.door.opts.Gate.Mount(c.caller, c.label)
	return &request{mount: c.mount, view: view, session: c.session, out: c.output, leaving: c.eof}, err
}

func (c *connection) start(ctx context.Context, r *request) {
	if !c.takeSlot(ctx) {
		c.refuse(r.id, failure("the request was not run: %d others are in flight, which is the limit", maxInFlight))
		return
	}
	ctx, finish := c.session.begin(ctx, string(r.id))
	c.serving.Go(func() {
		defer func() { <-c.slots }()
		defer finish()
		if response := c.door.respond(ctx, r); ctx.Err() == nil {
			_ = c.output.send(response) // a failure ends the connection
		}
	})
}

func (c *connection) takeSlot(ctx context.Context) bool {
	if len(c.slots) < cap(c.slots) {
		c.slots <- struct{}{}
		c.stalled = false
		return true
	}
	if !c.stalled {
		select {
		case c.slots <- struct{}{}:
			return true
		case <-ctx.Done():
		case <-time.After(slotPatience):
		}
	}
	c.stalled = true
	return false
}

// announce begins the notifications of a legacy client, before its next line is read.
func (c *connection) announce(ctx context.Context) {
	r, err := c.newRequest()
	if c.announced || err != nil {
		return
	}
	c.announced = true
	opened := make(chan struct{})
	open := sync.OnceFunc(func() { close(opened) })
	c.serving.Go(func() {
		defer open()
		if err := c.door.announce(ctx, r, open); err != nil {
			c.door.opts.Logger.Warn("the client will not be told of changes", "error", err)
		}
	})
	<-opened
}

func (c *connection) refuse(id []byte, e *mcpwire.Error) {
	_ = c.output.send(mcpwire.Message{ID: id, Error: e}) // a failure ends the connection
}
