package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Bounds on one server's list of prompts, resources or templates.
const (
	maxListPages   = 10_000
	maxListEntries = 100_000
)

// Features are what a mounted view relays beside tools.
type Features struct {
	Prompts, Resources, Subscriptions, Completions bool
}

// Features returns what the scopes open of what the loaded servers offer. A
// client asks only once, so a server that is down counts for all that is open.
func (v *View) Features(ctx context.Context) Features {
	var all Features
	for _, s := range v.table.servers {
		f := s.features(ctx)
		all.Prompts = all.Prompts || f.Prompts
		all.Resources = all.Resources || f.Resources
		all.Subscriptions = all.Subscriptions || f.Subscriptions
		all.Completions = all.Completions || f.Completions
	}
	return all
}

func (s *Server) features(ctx context.Context) Features {
	grant := s.relayGrant()
	f := Features{Prompts: !grant.Prompts.IsClosed(), Resources: !grant.Resources.IsClosed(), Subscriptions: true, Completions: true}
	if s.Err == nil && (f.Prompts || f.Resources) {
		if info, err := s.source.upstream.Info(ctx); err == nil {
			offers := func(name string) bool { return !rawjson.Absent(info.Capabilities.Get(name)) }
			f.Prompts = f.Prompts && offers("prompts")
			f.Resources = f.Resources && offers("resources")
			f.Subscriptions = rawjson.IsTrue(info.Capabilities.Object("resources").Get("subscribe"))
			// The first revision has completion, but no capability for it.
			f.Completions = offers("completions") || info.Revision == "2024-11-05"
		}
	}
	f.Subscriptions = f.Subscriptions && f.Resources
	f.Completions = f.Completions && (f.Prompts || f.Resources)
	return f
}

// relayGrant returns the grant whose openings apply to the server, even while it
// cannot be listed.
func (s *Server) relayGrant() *policy.Grant {
	switch src := s.source; {
	case src == nil || src.upstream == nil || src.rules.gate.Rehearse != nil:
		return toolless().Narrow(new(policy.Scope)) // which allows nothing
	case s.offer != nil:
		return s.offer.grant
	default:
		return src.underScopes(toolless())
	}
}

// toolless stands in for the grant of a server whose tools are not known.
func toolless() *policy.Grant { return policy.Everything(new(catalog.Catalog)) }

// shelf is one of the lists that a server may have beside its tools.
type shelf struct {
	method string
	member string // of the result, holding the entries
	key    string // of an entry, by which a scope admits it
}

func promptShelf() shelf   { return shelf{"prompts/list", "prompts", "name"} }
func resourceShelf() shelf { return shelf{"resources/list", "resources", "uri"} }
func templateShelf() shelf {
	return shelf{"resources/templates/list", "resourceTemplates", "uriTemplate"}
}

// admits reports whether the server's scopes let the entry with this key through.
func (sh shelf) admits(s *Server, key string) bool {
	if sh == promptShelf() {
		return s.relayGrant().Prompts.Admits(key)
	}
	return admitsURI(s.relayGrant().Resources, key)
}

// open loads the view and returns the servers that have the shelf open, up or down.
func (v *View) open(ctx context.Context, sh shelf) []*Server {
	_ = v.Load(ctx) // each server keeps its own error
	return slices.DeleteFunc(slices.Clone(v.table.servers), func(s *Server) bool {
		f := s.features(ctx)
		if sh == promptShelf() {
			return !f.Prompts
		}
		return !f.Resources
	})
}

// entry is a prompt, a resource or a template that its server's scopes admit.
type entry struct {
	server  *Server
	key     string
	members rawjson.Object
}

// gather lists a shelf of each server, in their order. Its error is the first
// server's to fail, and comes with the entries of the others.
func gather(ctx context.Context, servers []*Server, sh shelf) ([]entry, error) {
	lists, errs := make([][]entry, len(servers)), make([]error, len(servers))
	each(servers, func(s *Server) {
		ctx := ctx
		if len(servers) > 1 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, mountPatience)
			defer cancel()
		}
		i := slices.Index(servers, s)
		lists[i], errs[i] = s.entries(ctx, sh)
	})
	return slices.Concat(lists...), cmp.Or(errs...)
}

// entries reads every page. Cursors stay here, as they often spell the name of
// an entry, which may be a hidden one.
func (s *Server) entries(ctx context.Context, sh shelf) ([]entry, error) {
	var (
		entries     []entry
		params      rawjson.Object
		count, size int
		seen        = map[string]bool{}
	)
	limit := s.source.rules.Config.Limits.ResultBytes
	for len(seen) < maxListPages && count <= maxListEntries && int64(size) <= limit {
		result, err := s.relay(ctx, sh.method, params, nil)
		// Servers declare resources but lack templates, and end a list with an empty cursor that they then refuse.
		if code := errorCode(err); code == mcpwire.CodeMethodNotFound || code != 0 && string(params.Get("cursor")) == `""` {
			return entries, nil
		}
		if err != nil {
			return nil, err
		}
		page := result.Members
		next := page.Get("nextCursor")
		if seen[string(next)] { // a page that has been read before
			return entries, nil
		}
		for _, element := range rawjson.Each(page.Get(sh.member)) {
			if count++; count > maxListEntries {
				break
			}
			// A duplicate key could show a client another entry than the one checked.
			members, _ := rawjson.ParseObject(element, jsontext.AllowInvalidUTF8(true))
			if key := members.Text(sh.key); key != "" && sh.admits(s, key) {
				entries = append(entries, entry{s, key, members})
			}
		}
		if rawjson.Absent(next) && count <= maxListEntries {
			return entries, nil
		}
		size += len(result.Raw)
		seen[string(next)], params = true, rawjson.Object{{Name: "cursor", Value: next}}
	}
	return nil, serverFailed(s.Label, "", fmt.Errorf("its answer to %s runs past %d pages, %d entries or limits.result_size", sh.method, maxListPages, maxListEntries))
}

// list returns a shelf as the array of a list result. As with tools, a server
// that fails is left out, unless that leaves nothing.
func (v *View) list(ctx context.Context, sh shelf) (jsontext.Value, error) {
	servers := v.open(ctx, sh)
	if len(servers) == 0 {
		return nil, mcpwire.Errorf(mcpwire.CodeMethodNotFound, "%s is not offered here", sh.method)
	}
	entries, err := gather(ctx, servers, sh)
	if err != nil && len(entries) == 0 {
		return nil, err
	}
	if sh == promptShelf() {
		v.namePrompts(entries)
	}
	return encodeEntries(entries), nil
}

func encodeEntries(entries []entry) jsontext.Value {
	elements := make([]jsontext.Value, len(entries))
	for i, e := range entries {
		elements[i] = e.members.Encode()
	}
	return rawjson.Array(elements)
}

// relay sends a request other than tools/call, which its caller has checked.
func (s *Server) relay(ctx context.Context, method string, params rawjson.Object, peer *mcpwire.Peer) (Result, error) {
	if s.Err != nil {
		return Result{}, s.Err
	}
	ctx, cancel := s.source.withTimeout(ctx)
	defer cancel()
	answer, err := s.source.upstream.Do(ctx, upstream.Request{Method: method, Params: params, Peer: peer})
	if err != nil && errorCode(err) == 0 {
		return Result{}, serverFailed(s.Label, method+" failed: ", explainTimeout(ctx, err))
	}
	return readResult(answer), err
}

// relayRound sends a request whose result may be input_required.
func (s *Server) relayRound(ctx context.Context, method string, params rawjson.Object, c Call) (Result, error) {
	params = c.withAnswers(params)
	return s.relay(ctx, method, params, c.Peer)
}

// errorCode returns the code of the JSON-RPC error with which a server answered, or 0.
func errorCode(err error) int {
	if answered, ok := errors.AsType[*mcpwire.Error](err); ok {
		return answered.Code
	}
	return 0
}
