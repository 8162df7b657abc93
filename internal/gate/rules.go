package gate

import (
	"net/url"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Requests can bring any number of credentials and scopes, so what is kept for them is bounded.
const (
	keptRequestSources = 256
	keptRequestOffers  = 1024
)

// rules is one policy and everything derived from it. A reload starts afresh,
// so nothing that was decided under an old policy is found under a new one.
type rules struct {
	Policy
	gate     *Gate
	replaced chan struct{}
	urls     map[*config.Server]*url.URL

	configured sync.Map // seat → *source
	tables     sync.Map // seat → *table, for mounted views
	requested  *lru.Cache[requestedKey, *source]
	offers     *lru.Cache[offerKey, *offer]
	indexes    *lru.Cache[string, indexed]
}

// seat is a configured server, or all of them, as one profile reaches it.
type seat struct {
	profile *config.Profile // nil for the operator
	label   string
}

type requestedKey struct {
	seat
	endpoint upstream.Key
}

func newRules(g *Gate, p Policy) *rules {
	r := &rules{Policy: p, gate: g, replaced: make(chan struct{}), urls: map[*config.Server]*url.URL{}}
	r.requested, _ = lru.New[requestedKey, *source](keptRequestSources) // fails only for a size below 1
	r.offers, _ = lru.New[offerKey, *offer](keptRequestOffers)
	r.indexes, _ = lru.New[string, indexed](keptIndexes)
	for _, server := range p.Config.Servers {
		// A URL that cannot be read is reported when its server is used.
		if u, err := serverURL(server); err == nil {
			r.urls[server] = u
		}
	}
	return r
}

// profile returns the caller's profile, which is nil for the operator.
func (r *rules) profile(caller policy.Caller) (*config.Profile, error) {
	if caller.Operator {
		return nil, nil
	}
	if profile := r.Config.Profile(caller.Profile); profile != nil {
		return profile, nil
	}
	return nil, fault.New(fault.Forbidden, "there is no profile %q", caller.Profile)
}

func reaches(profile *config.Profile, server *config.Server) bool {
	return server != nil && profile.Reaches(server.Label)
}

func (r *rules) labels(caller policy.Caller) []string {
	profile, err := r.profile(caller)
	if err != nil {
		return nil
	}
	var labels []string
	for _, server := range r.Config.Servers {
		if reaches(profile, server) {
			labels = append(labels, server.Label)
		}
	}
	return labels
}

// resolve finds the server that a request means. However a configured server is
// named, it comes with its limits; no other gets its credentials.
func (r *rules) resolve(caller policy.Caller, w *Wanted) (*source, error) {
	profile, err := r.profile(caller)
	if err != nil {
		return nil, err
	}
	labelled := r.Config.Server(w.Label)
	if w.URL == "" {
		if !reaches(profile, labelled) {
			return nil, w.invalid("server_url", "is required, since %q is not one of your configured servers%s",
				w.Label, text.DidYouMean(w.Label, r.labels(caller)))
		}
		return r.configuredSource(profile, labelled, w, nil)
	}
	u, err := netguard.ParseURL(w.URL)
	if err != nil {
		return nil, w.invalid("server_url", "%v", err)
	}
	server, err := r.serverAt(profile, labelled, w, u)
	if err != nil {
		return nil, err
	}
	if server != nil {
		return r.configuredSource(profile, server, w, u.User)
	}
	if profile != nil && !profile.AnyURL {
		return nil, forbiddenURL(profile, w)
	}
	return r.foreignSource(profile, caller, w, u)
}

// serverAt returns the configured server at u, or nil if u is on no configured origin.
func (r *rules) serverAt(profile *config.Profile, labelled *config.Server, w *Wanted, u *url.URL) (*config.Server, error) {
	var here []*config.Server
	sameOrigin := false
	origin := netguard.Origin(u)
	for _, server := range r.Config.Servers {
		if known := r.urls[server]; known != nil && netguard.Origin(known) == origin {
			sameOrigin = true
			if netguard.SameEndpoint(withoutUser(known), withoutUser(u)) {
				here = append(here, server)
			}
		}
	}
	if reaches(profile, labelled) && slices.Contains(here, labelled) {
		return labelled, nil
	}
	configured := len(here)
	here = slices.DeleteFunc(here, func(server *config.Server) bool { return !reaches(profile, server) })
	switch {
	case configured > 0 && len(here) == 0:
		return nil, forbiddenURL(profile, w)
	case labelled != nil:
		return nil, w.invalid("server_url", "is not the URL configured for %q; leave it out, or choose another server_label", w.Label)
	case len(here) > 1:
		return nil, w.invalid("server_label", "several configured servers share this URL; use one of their labels, such as %q", here[0].Label)
	case len(here) == 1:
		return here[0], nil
	case sameOrigin:
		return nil, w.invalid("server_url", "%s is the origin of a configured server, and this is not its URL; "+
			"name that server by its label, or add this one to the config", origin)
	}
	return nil, nil
}

func withoutUser(u *url.URL) *url.URL {
	bare := *u
	bare.User = nil
	return &bare
}

func forbiddenURL(profile *config.Profile, w *Wanted) error {
	return w.invalid("server_url", "profile %q may not use this server; name one of its own servers by label", profile.Name)
}

func (r *rules) configuredSource(profile *config.Profile, server *config.Server, w *Wanted, user *url.Userinfo) (*source, error) {
	src, err := r.seated(profile, server)
	if err != nil {
		return nil, err
	}
	field := w.credentialField()
	if own := r.urls[server]; user != nil && user.String() != own.User.String() {
		field = "server_url"
	}
	switch e := src.endpoint; {
	case field == "":
		return src, nil
	case e.URL == nil || e.URL.User != nil || len(e.Header) > 0 || r.gate.holdsTokens(server):
		return nil, w.invalid(field, "server %q is configured with its own access; remove the credentials from the request", w.Label)
	}
	endpoint := src.endpoint
	endpoint.Token, endpoint.TokenID, endpoint.Advise = nil, "", nil // a later sign-in must not replace the request's own
	endpoint.URL = withoutUser(endpoint.URL)
	endpoint.URL.User = user
	return r.requestedSource(seat{profile, server.Label}, server, endpoint, w)
}

// seated returns a configured server with its configured credentials.
func (r *rules) seated(profile *config.Profile, server *config.Server) (*source, error) {
	key := seat{profile, server.Label}
	if src, ok := r.configured.Load(key); ok {
		return src.(*source), nil
	}
	endpoint, err := r.gate.endpoint(profile, server)
	if err != nil {
		return nil, misconfigured(server.Label, err)
	}
	src, err := r.newSource(profile, server, endpoint)
	if err != nil {
		return nil, misconfigured(server.Label, err)
	}
	kept, _ := r.configured.LoadOrStore(key, src)
	return kept.(*source), nil
}

// commands returns the keys of the child processes that the config can start.
func (r *rules) commands() map[upstream.Key]bool {
	keys := map[upstream.Key]bool{}
	for _, profile := range append([]*config.Profile{nil}, r.Config.Profiles...) {
		for _, server := range r.Config.Servers {
			if !server.Command.IsSet() || !reaches(profile, server) {
				continue
			}
			if endpoint, err := r.gate.endpoint(profile, server); err == nil {
				keys[endpoint.Key()] = true
			}
		}
	}
	return keys
}

// foreignSource returns a server that only the request knows.
func (r *rules) foreignSource(profile *config.Profile, caller policy.Caller, w *Wanted, u *url.URL) (*source, error) {
	guarded := !slices.Contains(r.Config.AllowURLs, netguard.Origin(u))
	if guarded && netguard.CheckHost(u) != nil {
		return nil, privateURL(w, u)
	}
	endpoint := upstream.Endpoint{Label: w.Label, Partition: caller.Owner(), URL: u, Guarded: guarded}
	return r.requestedSource(seat{profile: profile}, nil, endpoint, w)
}

func privateURL(w *Wanted, u *url.URL) error {
	return w.invalid("server_url", "%[1]s is not a public address; to allow it, start Tamis with --allow-url %[1]s or add it to allow_urls",
		netguard.Origin(u))
}

// requestedSource returns the endpoint with the request's own credentials.
func (r *rules) requestedSource(at seat, server *config.Server, endpoint upstream.Endpoint, w *Wanted) (*source, error) {
	var err error
	if endpoint.Header, err = credentials(w.Authorization, w.Headers); err != nil {
		if len(w.Headers) == 0 {
			return nil, w.invalid("authorization", "%v", err)
		}
		return nil, w.invalid("headers", "%v", err)
	}
	key := requestedKey{at, endpoint.Key()}
	if src, ok := r.requested.Get(key); ok {
		return src, nil
	}
	src, err := r.newSource(at.profile, server, endpoint)
	if err != nil {
		return nil, misconfigured(w.Label, err)
	}
	if raced, ok, _ := r.requested.PeekOrAdd(key, src); ok {
		return raced, nil
	}
	return src, nil
}

// misconfigured keeps the details, which may name a hidden tool, for the operator.
func misconfigured(label string, cause error) *fault.Error {
	err := fault.New(fault.ServerFailed, "server %q is closed by a fault in its configuration; the gateway's log has the cause", label)
	err.Server, err.Cause = label, cause
	return err
}
