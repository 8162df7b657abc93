package mcp

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	maxWatches       = 10_000   // notification streams, over all clients
	maxSubscriptions = 256      // resources that one client follows
	maxURIBytes      = 64 << 10 // of them all
)

// watch reports changes to notify until the client leaves or ctx ends. Before
// the first, it calls started.
func (d *Door) watch(ctx context.Context, r *request, notify func(string, jsontext.Value), started func(*gate.Watch) (stopped func())) error {
	defer d.watches.Add(-1)
	if d.watches.Add(1) > maxWatches {
		return fault.New(fault.RateLimited, "the gateway has %d notification streams open, which is its limit", maxWatches)
	}
	w := r.view.Watch(ctx, notify)
	defer w.Close()
	defer started(w)()

	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	select {
	case <-ctx.Done():
	case <-r.leaving:
	}
	cancel()
	running.Wait()
	return nil
}

// interests are the notifications that a modern client asks for, and is granted.
type interests struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

func (i *interests) cover(method string) bool {
	switch method {
	case mcpwire.ToolsChanged:
		return i.Tools
	case mcpwire.PromptsChanged:
		return i.Prompts
	case mcpwire.ResourcesChanged:
		return i.Resources
	}
	return true // only the resources that it follows are reported
}

// listen is a modern client's notification stream.
func (d *Door) listen(ctx context.Context, r *request) (jsontext.Value, error) {
	var wanted interests
	if filter := r.params.Get("notifications"); filter.Kind() != '{' || json.Unmarshal(filter, &wanted) != nil {
		return nil, invalidParams(`%s needs "notifications", such as {"toolsListChanged":true}`, r.method)
	}
	if err := checkSubscriptions(wanted.URIs); err != nil {
		return nil, err
	}
	if r.out == nil {
		return nil, mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%s needs a stream; add text/event-stream to Accept", r.method)
	}
	meta := rawjson.Object{{Name: mcpwire.MetaSubscriptionID, Value: r.id}}.Encode()
	send := func(method string, params jsontext.Value) {
		if wanted.cover(method) {
			_ = r.out.send(mcpwire.Message{Method: method, Params: rawjson.Split(params).With("_meta", meta).Encode()}) // a failure ends ctx
		}
	}
	err := d.watch(ctx, r, send, func(w *gate.Watch) func() {
		features := w.Features(ctx)
		wanted.Prompts = wanted.Prompts && features.Prompts
		wanted.Resources = wanted.Resources && features.Resources
		wanted.URIs = slices.DeleteFunc(wanted.URIs, func(uri string) bool { return w.Follow(ctx, r.view, uri) != nil })
		send("notifications/subscriptions/acknowledged", rawjson.Object{{Name: "notifications", Value: rawjson.Of(wanted)}}.Encode())
		return func() {}
	})
	return d.modernResult(rawjson.Object{{Name: "_meta", Value: meta}}), err
}

// announce is a legacy client's notification stream. It calls opened once nothing can be missed.
func (d *Door) announce(ctx context.Context, r *request, opened func()) error {
	send := func(method string, params jsontext.Value) {
		_ = r.out.send(mcpwire.Message{Method: method, Params: params}) // a failure ends ctx
	}
	return d.watch(ctx, r, send, func(w *gate.Watch) func() {
		defer opened()
		return r.session.subscriptions.attach(ctx, r.view, w)
	})
}

func checkSubscriptions(uris []string) error {
	if len(uris) > maxSubscriptions || len(strings.Join(uris, "")) > maxURIBytes {
		return invalidParams("a client can subscribe to %d resources, whose URIs have %d bytes in all", maxSubscriptions, maxURIBytes)
	}
	return nil
}

// subscriptions are the resources that a legacy client follows. They outlast its
// stream, but servers hear of them only while there is one.
type subscriptions struct {
	mu    sync.Mutex // held across the requests to servers, to keep them in order
	uris  []string
	watch *gate.Watch
}

func (s *subscriptions) add(ctx context.Context, view *gate.View, uri string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	uris := s.uris
	if !slices.Contains(uris, uri) {
		uris = append(slices.Clip(uris), uri)
	}
	err := checkSubscriptions(uris)
	if err == nil && s.watch != nil {
		err = s.watch.Follow(ctx, view, uri)
	} else if err == nil {
		err = view.CanFollow(ctx, uri)
	}
	if err == nil {
		s.uris = uris
	}
	return err
}

func (s *subscriptions) remove(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uris = slices.DeleteFunc(s.uris, func(other string) bool { return other == uri })
	if s.watch != nil {
		s.watch.Unfollow(uri)
	}
}

func (s *subscriptions) attach(ctx context.Context, view *gate.View, w *gate.Watch) (detach func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watch = w
	for _, uri := range s.uris {
		_ = w.Follow(ctx, view, uri) // it was acknowledged long ago, so there is no request to fail
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.watch == w {
			s.watch = nil
		}
	}
}
