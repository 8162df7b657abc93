// Package auth decides who a request comes from: the operator, a profile, or
// nobody that may be served.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/time/rate"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Authenticator admits requests under one configuration. It is safe for concurrent use.
type Authenticator struct {
	site
	// keys is indexed by hash, so the time of a look-up says nothing about a key.
	keys     map[[sha256.Size]byte]policy.Caller
	profiles []*config.Profile
	limiters map[string]*rate.Limiter // by profile
	provider *provider                // nil without OIDC
	// unresolved is set if there is no provider only because its variables are missing.
	unresolved error
}

// New does no I/O. apiKey is the operator's key, or "".
func New(cfg *config.Config, apiKey string, logger *slog.Logger) (*Authenticator, error) {
	a := &Authenticator{profiles: cfg.Profiles, limiters: newLimiters(cfg.Profiles)}
	var err error
	if a.keys, err = indexKeys(cfg.Profiles, apiKey); err != nil {
		return nil, err
	}
	keyed := apiKey != "" || len(cfg.Profiles) > 0 || cfg.OIDC != nil
	if a.site, err = newSite(cfg, keyed); err != nil {
		return nil, err
	}
	if cfg.OIDC != nil {
		// A command that admits no caller must not need the issuer's variables.
		if a.provider, err = newProvider(*cfg.OIDC, logger); err != nil {
			if a.unresolved = cfg.CheckVariables(); a.unresolved == nil {
				return nil, err
			}
		}
	}
	return a, nil
}

func indexKeys(profiles []*config.Profile, apiKey string) (map[[sha256.Size]byte]policy.Caller, error) {
	keys := map[[sha256.Size]byte]policy.Caller{}
	// A key read from a file often ends in a line feed, which no header can carry.
	if key := strings.TrimSpace(apiKey); key != "" {
		keys[sha256.Sum256([]byte(key))] = policy.Operator()
	} else if apiKey != "" {
		return nil, errors.New("TAMIS_API_KEY is blank; unset it, or make a key with tamis key")
	}
	for _, p := range profiles {
		for _, hash := range p.KeyHashes {
			switch holder, taken := keys[hash]; {
			case holder.Operator:
				return nil, fmt.Errorf("a key of profile %q is also TAMIS_API_KEY; make another with tamis key", p.Name)
			case taken && holder.Profile != p.Name:
				return nil, fmt.Errorf("profiles %q and %q share a key; make another with tamis key", holder.Profile, p.Name)
			}
			keys[hash] = policy.Caller{Profile: p.Name}
		}
	}
	return keys, nil
}

// NewKey returns a random key, and its hash as a profile's keys list it.
func NewKey() (key, hash string) {
	key = "tamis_" + rand.Text()
	return key, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key)))
}

// Inherit takes over what must outlast a reload: the requests that each profile
// has used up, and what is known of the identity provider. Call it before a is
// first used, once the reload is sure to succeed.
func (a *Authenticator) Inherit(old *Authenticator) {
	for name, fresh := range a.limiters {
		if running := old.limiters[name]; running != nil {
			running.SetLimit(fresh.Limit())
			running.SetBurst(fresh.Burst())
			a.limiters[name] = running
		}
	}
	if a.provider != nil && old.provider != nil && a.provider.OIDC == old.provider.OIDC {
		a.provider = old.provider
	}
}

// RequiresKey reports whether callers need a key or a token. If not, only this
// machine is served.
func (a *Authenticator) RequiresKey() bool { return a.keyed }

// Admit returns the caller of r, and counts r against its rate limit. The error
// is a *fault.Error. The caller's claims are shared and must not be modified.
func (a *Authenticator) Admit(r *http.Request) (policy.Caller, error) {
	if err := a.CheckSite(r); err != nil {
		return policy.Caller{}, err
	}
	caller, err := a.identify(r)
	if err != nil || caller.Operator {
		return caller, err
	}
	if err := a.spend(caller.Profile); err != nil {
		return policy.Caller{}, err
	}
	return caller, nil
}

func (a *Authenticator) identify(r *http.Request) (policy.Caller, error) {
	if !a.keyed {
		// Authorization is ignored here, since SDKs send one even with no key to put in it.
		if !isLocal(r) {
			return policy.Caller{}, fault.New(fault.Forbidden,
				"this gateway has no key, so it serves only its own machine; set TAMIS_API_KEY or add a profile to serve others")
		}
		return policy.Operator(), nil
	}
	credential := bearer(r)
	if credential == "" {
		return policy.Caller{}, fault.New(fault.Unauthenticated, `a key is required; send it in one header, as "Authorization: Bearer KEY"`)
	}
	hash := sha256.Sum256([]byte(credential))
	if caller, ok := a.keys[hash]; ok {
		return caller, nil
	}
	isToken := strings.Count(credential, ".") == 2
	if isToken && a.unresolved != nil {
		return policy.Caller{}, &fault.Error{Message: "the token cannot be checked, because a variable under oidc is not set", Cause: a.unresolved}
	}
	if a.provider == nil || !isToken {
		return policy.Caller{}, fault.New(fault.Unauthenticated, "the key is not valid; send TAMIS_API_KEY or a profile's key (not its hash, nor a model provider's key)")
	}
	caller, err := a.provider.verify(r.Context(), credential, hash)
	if err != nil {
		return policy.Caller{}, err
	}
	return withProfile(caller, a.profiles)
}

// HasToken reports whether r bears the token, which must not be empty.
func HasToken(r *http.Request, token string) bool {
	given, want := sha256.Sum256([]byte(bearer(r))), sha256.Sum256([]byte(token))
	return token != "" && subtle.ConstantTimeCompare(given[:], want[:]) == 1
}

// bearer returns r's credential, or "" unless it has exactly one.
func bearer(r *http.Request) string {
	if values := r.Header["Authorization"]; len(values) == 1 {
		if scheme, credential, _ := strings.Cut(values[0], " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(credential)
		}
	}
	return ""
}
