package upstream

import (
	"context"
	"maps"
	"sync"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const maxSubscriptions = 1024

// subscriptions counts the clients that follow each resource of a server. The
// server sees one subscription, in its own era's form, renewed in each session.
type subscriptions struct {
	mu    sync.Mutex
	byURI map[string]*subscription
}

type subscription struct {
	clients int
	session *session           // the modern one that has a stream for it, if any
	stop    context.CancelFunc // of that stream
}

func (b *subscriptions) add(ctx context.Context, s *session, req Request) (Result, error) {
	uri := req.Params.Text("uri")
	sub, err := b.count(uri)
	if err == nil {
		if err = b.open(ctx, s, uri, sub); err != nil {
			b.discount(uri)
		}
	}
	if err != nil {
		return Result{}, err
	}
	return emptyResult(), nil
}

// restore subscribes a new session to all that its predecessors followed.
func (b *subscriptions) restore(ctx context.Context, s *session) {
	b.mu.Lock()
	wanted := maps.Clone(b.byURI)
	b.mu.Unlock()
	for uri, sub := range wanted {
		if err := b.open(ctx, s, uri, sub); err != nil {
			s.server.logger.Warn("a resource subscription was not renewed", "error", s.server.secrets.clean(err))
		}
	}
}

// open subscribes s to uri. Doing so twice does no harm.
func (b *subscriptions) open(ctx context.Context, s *session, uri string, sub *subscription) error {
	if !s.modern {
		_, err := s.call(ctx, s.own("resources/subscribe", rawjson.Member{Name: "uri", Value: rawjson.Quote(uri)}))
		return err
	}
	if !rawjson.IsTrue(s.info.Load().Capabilities.Object("resources").Get("subscribe")) {
		return mcpwire.Errorf(mcpwire.CodeMethodNotFound, "the server offers no resource subscriptions")
	}
	b.mu.Lock()
	if sub.clients == 0 || sub.session == s {
		b.mu.Unlock()
		return nil
	}
	life, stop := context.WithCancel(s.ctx)
	sub.session, sub.stop = s, stop
	b.mu.Unlock()
	s.keepOpen(ctx, life, s.listen(rawjson.Object{{Name: "resourceSubscriptions", Value: rawjson.Of([]string{uri})}}), func() {})
	return nil
}

func (b *subscriptions) count(uri string) (*subscription, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byURI[uri] == nil {
		if len(b.byURI) >= maxSubscriptions {
			return nil, mcpwire.Errorf(mcpwire.CodeInvalidParams, "at most %d resources of a server can be subscribed to", maxSubscriptions)
		}
		if b.byURI == nil {
			b.byURI = make(map[string]*subscription)
		}
		b.byURI[uri] = &subscription{stop: func() {}}
	}
	b.byURI[uri].clients++
	return b.byURI[uri], nil
}

func (b *subscriptions) discount(uri string) (last bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	sub := b.byURI[uri]
	if sub == nil {
		return false
	}
	if sub.clients--; sub.clients == 0 {
		sub.stop()
		delete(b.byURI, uri)
	}
	return sub.clients == 0
}
