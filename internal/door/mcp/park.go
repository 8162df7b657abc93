package mcp

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Bounds on the calls that wait for a modern client to come back.
const (
	maxParked          = 1024
	maxParkedPerCaller = 256
	maxParkedBytes     = 256 << 20 // of their arguments, which have left the doors' budget
	smallArguments     = 64 << 10  // are parked whatever others hold
	maxParkedTime      = 10 * time.Minute
)

// parking lets a legacy server question a modern client. The server asks in the
// middle of a call, and the client can answer only in a new request, so the call
// runs apart from both requests and is parked in between.
type parking struct {
	mu      sync.Mutex
	parked  map[string]*detached // by ticket, which is good for one use
	closed  bool
	running sync.WaitGroup
}

// detached is a call that may outlive the request that began it.
type detached struct {
	owner     string
	size      int
	cancel    context.CancelFunc
	questions chan *question
	done      chan outcome

	// These are set while it is parked.
	pending *question
	expiry  *time.Timer

	mu       sync.Mutex
	attended *request // the one that waits for it, if any does
}

type question struct {
	key, method string
	params      jsontext.Value
	answer      chan jsontext.Value
}

// outcome is how a round ends: as the gate says, or with a question.
type outcome struct {
	result gate.Result
	err    error

	question *question
	ticket   string
}

// start begins a call, and waits for its end or its first question.
func (p *parking) start(ctx context.Context, r *request, do operation, call gate.Call) outcome {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &detached{owner: r.caller.Owner(), size: len(call.Arguments), cancel: cancel, questions: make(chan *question), done: make(chan outcome, 1), attended: r}
	call.Peer.Notify = c.notify
	call.Peer.Ask = func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
		if !r.can.answers(method, rawjson.Split(params)) {
			return nil, undeclared(method)
		}
		return c.ask(ctx, method, params)
	}
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		cancel()
		return outcome{err: context.Canceled}
	}
	p.running.Go(func() {
		defer cancel()
		result, err := do(life, call)
		c.done <- outcome{result: result, err: err}
	})
	p.mu.Unlock()
	return p.await(ctx, c)
}

// resume gives a parked call its answer, and waits as start does.
func (p *parking) resume(ctx context.Context, r *request, ticket string, call gate.Call) outcome {
	c := p.take(ticket)
	if c == nil {
		return outcome{err: invalidParams("this requestState has been used, has expired, or belongs to another replica; " +
			"the call that it was for had begun, and is not repeated")}
	}
	if r.method == "tools/call" && (r.view.Load(ctx) != nil || r.view.Lookup(call.Name) == nil) {
		c.cancel() // a reload has revoked the tool
		return outcome{err: &gate.RefusedError{Tool: call.Name, Unknown: true}}
	}
	answer := rawjson.Split(call.InputResponses).Get(c.pending.key)
	if answer == nil {
		return p.park(c, c.pending)
	}
	c.attend(r)
	c.pending.answer <- answer
	return p.await(ctx, c)
}

func (p *parking) await(ctx context.Context, c *detached) outcome {
	defer context.AfterFunc(ctx, c.cancel)()
	select {
	case o := <-c.done:
		return o
	case q := <-c.questions:
		c.attend(nil)
		return p.park(c, q)
	}
}

func (p *parking) park(c *detached, q *question) outcome {
	p.mu.Lock()
	defer p.mu.Unlock()
	own, size := 0, 0
	for _, other := range p.parked {
		if size += other.size; other.owner == c.owner {
			own++
		}
	}
	if p.closed || len(p.parked) >= maxParked || own >= maxParkedPerCaller || size >= maxParkedBytes && c.size > smallArguments {
		c.cancel()
		return outcome{err: failure("the call had begun and is cancelled: the server has a question, and too many calls are waiting for "+
			"answers (the limit is %d for a caller, %d and %d MiB in all)", maxParkedPerCaller, maxParked, maxParkedBytes>>20)}
	}
	if p.parked == nil {
		p.parked = map[string]*detached{}
	}
	ticket := rand.Text()
	p.parked[ticket], c.pending = c, q
	c.expiry = time.AfterFunc(maxParkedTime, func() {
		if p.take(ticket) != nil {
			c.cancel()
		}
	})
	return outcome{question: q, ticket: ticket}
}

func (p *parking) take(ticket string) *detached {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.parked[ticket]
	if c != nil {
		delete(p.parked, ticket)
		c.expiry.Stop()
	}
	return c
}

func (p *parking) close() {
	p.mu.Lock()
	for _, c := range p.parked {
		c.expiry.Stop()
		c.cancel()
	}
	p.parked, p.closed = nil, true
	p.mu.Unlock()
	p.running.Wait()
}

func (c *detached) attend(r *request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attended = r
}

// notify drops what the server says while no request is there to carry it.
func (c *detached) notify(method string, params jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attended != nil {
		c.attended.notify(method, params)
	}
}

func (c *detached) ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
	key, _, _ := strings.Cut(method, "/")
	q := &question{key, method, params, make(chan jsontext.Value, 1)}
	select {
	case c.questions <- q:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case answer := <-q.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
