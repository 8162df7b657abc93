package gate

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// unsubscribePatience bounds the farewell to a server, which no client waits for.
const unsubscribePatience = 2 * time.Second

// CanFollow returns the error that a subscription to this URI would meet at the gate.
func (v *View) CanFollow(ctx context.Context, uri string) error {
	_, err := v.publisher(ctx, uri)
	return err
}

func (v *View) publisher(ctx context.Context, uri string) (*Server, error) {
	s, err := route(ctx, uri, v.open(ctx, resourceShelf()))
	if err == nil && !s.features(ctx).Subscriptions {
		return nil, mcpwire.Errorf(mcpwire.CodeMethodNotFound, "server %q offers no resource subscriptions", s.Label)
	}
	return s, err
}

// Follow subscribes to an open resource, through a view of the watch's own
// mount. Unlike the watch's other methods, Follow and Unfollow may be called
// while it runs, though not once it is being closed.
func (w *Watch) Follow(ctx context.Context, v *View, uri string) error {
	s, err := v.publisher(ctx, uri)
	if err != nil {
		return err
	}
	// An update may come before the answer, so the subscription is noted first.
	old := w.swap(uri, s.source)
	if _, err = s.relay(ctx, "resources/subscribe", uriParams(uri), nil); err != nil {
		w.swap(uri, old)
		return err
	}
	unsubscribe(map[string]*source{uri: old})
	return nil
}

// Unfollow ends the subscription to uri, if there is one.
func (w *Watch) Unfollow(uri string) { unsubscribe(map[string]*source{uri: w.swap(uri, nil)}) }

func (w *Watch) swap(uri string, src *source) *source {
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.follows[uri]
	if delete(w.follows, uri); src != nil {
		w.follows[uri] = src
	}
	return old
}

// unsubscribe ends subscriptions at their servers. If that fails, the updates that go on arriving are dropped.
func unsubscribe(follows map[string]*source) {
	ctx, cancel := context.WithTimeout(context.Background(), unsubscribePatience)
	defer cancel()
	for uri, src := range follows {
		if src != nil {
			_, _ = src.upstream.Do(ctx, upstream.Request{Method: "resources/unsubscribe", Params: uriParams(uri)})
		}
	}
}

func (w *Watch) following() map[string]*source {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.follows)
}

// reroute renews the subscriptions that were made under an earlier policy, and
// ends those that the current one does not admit.
func (w *Watch) reroute(ctx context.Context) {
	for uri, src := range w.following() {
		if w.view.table.serverOf(src) == nil && errorCode(w.Follow(ctx, w.view.fork(), uri)) != 0 {
			w.Unfollow(uri)
		}
	}
}

// followed returns the URI of an update, if the client follows that resource or
// one of which it is a part. Sessions are shared, so it may be another client's.
func (w *Watch) followed(src *source, update jsontext.Value) string {
	updated := rawjson.Split(update).Text("uri")
	for uri, publisher := range w.follows {
		rest, within := strings.CutPrefix(updated, uri)
		if publisher == src && within && (rest == "" || strings.HasSuffix(uri, "/") || strings.ContainsAny(rest[:1], "/?#")) {
			return updated
		}
	}
	return ""
}
