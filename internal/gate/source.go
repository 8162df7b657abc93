package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// source is one server under one credential and the operator's scopes for one profile.
type source struct {
	rules    *rules
	config   *config.Server // nil if only a request knows the server
	profile  *config.Profile
	endpoint upstream.Endpoint

	// One of these two is set.
	upstream *upstream.Server
	saved    *catalog.Catalog

	latest  atomic.Pointer[offer]
	narrow  sync.Mutex  // held while latest is worked out
	failing atomic.Bool // the last listing failed

	calls      atomic.Int64 // in progress
	badSchemas sync.Map     // the tools already reported
}

// offer is a grant, and what is worked out at most once for it.
type offer struct {
	grant *policy.Grant
	base  *offer // what a request's scope narrowed; nil if there was none

	reported sync.Once
	reviewed sync.Once
	findings []string
}

// reviewable returns the grant of which a caller may hear the findings. Held
// against the hidden tools, a description of its own would test for their names.
func (o *offer) reviewable() *policy.Grant {
	if o.base != nil {
		if requested := o.grant.Scopes[len(o.grant.Scopes)-1]; requested.Description != "" {
			return o.base.grant.Visible().Narrow(requested)
		}
	}
	return o.grant
}

type offerKey struct {
	base  *offer
	scope [sha256.Size]byte
}

func (r *rules) newSource(profile *config.Profile, server *config.Server, endpoint upstream.Endpoint) (*source, error) {
	src := &source{rules: r, config: server, profile: profile, endpoint: endpoint}
	if endpoint.URL != nil || endpoint.Command != "" {
		src.upstream = r.gate.pool.Server(endpoint.Key(), endpoint)
		return src, nil
	}
	var err error
	if src.saved, err = catalog.Load(server.Catalog); err != nil {
		return nil, &config.Error{At: server.Scope.At, Message: fmt.Sprintf("catalog: %v", err)}
	}
	return src, nil
}

// offer returns what the operator's scopes, then the request's, leave of the
// server's current tools. While those do not change it returns the same value.
func (s *source) offer(ctx context.Context, requested *policy.Scope) (*offer, error) {
	base, err := s.operatorOffer(ctx)
	if err != nil || requested == nil {
		return base, err
	}
	scope := *requested
	scope.FromRequest = true
	key := offerKey{base, sha256.Sum256(rawjson.Of(&scope))}
	narrowed, ok := s.rules.offers.Get(key)
	if !ok {
		narrowed = &offer{grant: base.grant.Narrow(&scope), base: base}
		if raced, ok, _ := s.rules.offers.PeekOrAdd(key, narrowed); ok {
			narrowed = raced
		}
	}
	return narrowed, nil
}

func (s *source) operatorOffer(ctx context.Context) (*offer, error) {
	published, err := s.catalog(ctx)
	if err != nil {
		return nil, err
	}
	if latest := s.latest.Load(); latest != nil && latest.grant.Catalog == published {
		return latest, nil
	}
	s.narrow.Lock()
	defer s.narrow.Unlock()
	if latest := s.latest.Load(); latest != nil && latest.grant.Catalog == published {
		return latest, nil
	}
	latest := &offer{grant: policy.Everything(published)}
	if s.config != nil {
		latest.grant = s.underScopes(latest.grant.Pin(s.rules.Pins[s.config.Label]))
	}
	s.latest.Store(latest)
	return latest, nil
}

// underScopes narrows a configured server's grant by the config, then by the profile.
func (s *source) underScopes(grant *policy.Grant) *policy.Grant {
	grant = grant.Narrow(&s.config.Scope)
	if s.profile != nil {
		grant = grant.Narrow(s.profile.Servers[s.config.Label])
	}
	return grant
}

func (s *source) catalog(ctx context.Context) (*catalog.Catalog, error) {
	if s.saved != nil {
		return s.saved, nil
	}
	published, err := s.upstream.Catalog(ctx)
	if failed := err != nil; s.failing.Load() != failed && !errors.Is(err, context.Canceled) {
		s.failing.Store(failed)
	}
	if err != nil {
		return nil, &fault.Error{Kind: fault.ServerFailed, Message: err.Error(), Cause: err}
	}
	return published, nil
}
