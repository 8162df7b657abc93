package backend

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
)

const (
	listingWait  = 2 * time.Second
	listingTTL   = 10 * time.Minute
	listingRetry = 30 * time.Second
)

// listing is the models that a provider last listed.
type listing struct {
	mu      sync.Mutex
	names   []string
	expires time.Time
}

// listed returns the provider's models, or after a failure those that it listed before.
func (b *Backend) listed(ctx context.Context) []string {
	l := &b.listing
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.expires) {
		return l.names
	}
	if names, err := b.list(ctx); err == nil {
		l.names, l.expires = names, time.Now().Add(listingTTL)
	} else if ctx.Err() == nil {
		l.expires = time.Now().Add(listingRetry)
		b.logger.Warn("cannot list the provider's models", "error", b.explain(err))
	}
	return l.names
}

func (b *Backend) list(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listingWait)
	defer cancel()
	address := b.base.JoinPath("models")
	if b.quirks.Dialect == convo.Messages && address.RawQuery == "" {
		address.RawQuery = "limit=1000" // it pages by 20
	}
	resp, err := b.send(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := b.lanes.ReadBody(ctx, resp.Body, resp.ContentLength, maxReplyBytes)
	if err != nil {
		return nil, err
	}
	var list struct {
		Data []struct {
			ID string `json:"id"`
		} `json:"data"`
	}
	if err := dialect.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	var names []string
	for _, model := range list.Data {
		if model.ID != "" {
			names = append(names, strings.TrimPrefix(model.ID, "models/")) // Gemini's prefix, which requests may omit
		}
	}
	slices.Sort(names)
	return names, nil
}
