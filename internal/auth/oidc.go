package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	cachedTokens     = 4096
	providerTimeout  = 10 * time.Second
	maxProviderBytes = 1 << 20
	// keysLifetime is how long keys, and verdicts that rest on them, are kept:
	// the provider may have withdrawn one.
	keysLifetime = time.Hour
)

// provider verifies the tokens of one OpenID Connect issuer.
type provider struct {
	config.OIDC
	client   *http.Client
	logger   *slog.Logger
	now      func() time.Time
	verified *lru.Cache[[sha256.Size]byte, verifiedToken]

	keys        atomic.Pointer[discoveredKeys]
	discovering singleflight.Group
}

type verifiedToken struct {
	caller  policy.Caller // with no profile, as that depends on the configuration
	expires time.Time
}

type discoveredKeys struct {
	*oidc.RemoteKeySet
	stale time.Time
}

func newProvider(cfg config.OIDC, logger *slog.Logger) (*provider, error) {
	if cfg.Issuer == "" || cfg.Audience == "" {
		return nil, errors.New("oidc needs both issuer and audience")
	}
	verified, err := lru.New[[sha256.Size]byte, verifiedToken](cachedTokens)
	client := netguard.NewClient(false)
	client.Timeout = providerTimeout
	client.Transport = pacedTransport{client.Transport, rate.NewLimiter(2, 10)}
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	return &provider{OIDC: cfg, client: client, logger: logger, now: time.Now, verified: verified}, err
}

// verify returns the holder of a token, given with its hash.
func (p *provider) verify(ctx context.Context, raw string, hash [sha256.Size]byte) (policy.Caller, error) {
	if known, ok := p.verified.Get(hash); ok && p.now().Before(known.expires) {
		return known.caller, nil
	}
	signature := &signatureCheck{provider: p}
	token, err := oidc.NewVerifier(p.Issuer, signature, &oidc.Config{
		ClientID: p.Audience,
		Now:      p.now,
		// Discovery lists the algorithms of ID tokens only. All of these need the issuer's private key.
		SupportedSigningAlgs: []string{
			oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
		},
	}).Verify(ctx, raw)
	if signature.outage != nil {
		return policy.Caller{}, &fault.Error{
			Message: "the token cannot be checked, because the identity provider is not answering properly; try again",
			Cause:   netguard.Redact(signature.outage),
		}
	}
	var caller policy.Caller
	if err == nil {
		caller, err = holder(token)
	}
	if err != nil {
		return policy.Caller{}, fault.New(fault.Unauthenticated, "the token is not valid: %s", text.Line(err.Error(), 2*maxQuoted))
	}
	trusted := min(token.Expiry.Sub(p.now()), keysLifetime)
	p.verified.Add(hash, verifiedToken{caller, p.now().Add(trusted)})
	return caller, nil
}

func holder(token *oidc.IDToken) (policy.Caller, error) {
	if token.Subject == "" {
		return policy.Caller{}, errors.New(`it has no "sub" claim, which keeps one user's responses from another`)
	}
	var payload jsontext.Value
	if err := token.Claims(&payload); err != nil {
		return policy.Caller{}, err
	}
	claims, err := decodeClaims(payload)
	return policy.Caller{Subject: token.Subject, Claims: claims}, err
}

// signatureCheck is the key set of one verification. It remembers an outage,
// which the verifier would report in the same way as a forgery.
type signatureCheck struct {
	provider *provider
	outage   error
}

func (c *signatureCheck) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	keys, err := c.provider.keySet(ctx)
	if err != nil {
		c.outage = err
		return nil, err
	}
	payload, err := keys.VerifySignature(ctx, token)
	c.outage = errors.Unwrap(err) // only a failure to fetch the keys has a cause
	return payload, err
}

// keySet returns the issuer's keys. Callers that find none share one discovery.
func (p *provider) keySet(ctx context.Context) (*discoveredKeys, error) {
	if keys := p.keys.Load(); keys != nil && p.now().Before(keys.stale) {
		return keys, nil
	}
	select {
	case attempt := <-p.discovering.DoChan("", func() (any, error) { return p.discover() }):
		return attempt.Val.(*discoveredKeys), attempt.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *provider) discover() (*discoveredKeys, error) {
	ctx := oidc.ClientContext(context.Background(), p.client)
	var metadata struct {
		Keys string `json:"jwks_uri"`
	}
	issuer, err := oidc.NewProvider(ctx, p.Issuer)
	if err == nil {
		err = issuer.Claims(&metadata)
	}
	if err != nil {
		p.logger.Warn("OIDC discovery failed", "error", text.Line(netguard.Redact(err).Error(), 2*maxQuoted))
		return nil, err
	}
	keys := &discoveredKeys{oidc.NewRemoteKeySet(ctx, metadata.Keys), p.now().Add(keysLifetime)}
	p.keys.Store(keys)
	return keys, nil
}

// pacedTransport bounds the traffic with the issuer. Every token with a bad
// signature has the keys fetched again, and anyone can send such tokens.
type pacedTransport struct {
	next http.RoundTripper
	pace *rate.Limiter
}

func (t pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := t.pace.Wait(r.Context()); err != nil {
		return nil, err
	}
	response, err := t.next.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxProviderBytes)
	}
	return response, err
}
