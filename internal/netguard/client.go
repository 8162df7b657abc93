package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	dialTimeout  = 10 * time.Second
	maxRedirects = 5
	maxIdleConns = 1024
)

// ErrRedirect is the refusal to follow a redirect.
var ErrRedirect = errors.New("redirect refused")

// NewClient returns a client with a connection pool of its own, which follows
// redirects only within an origin. A guarded client dials public addresses
// only, and ignores the proxy variables, since a proxy would dial for it.
// Requests are bounded by their context alone.
func NewClient(guarded bool) *http.Client {
	dialer := &net.Dialer{Timeout: dialTimeout}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return checkBeforeWrite(conn), nil
		},
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:    dialTimeout,
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		DisableCompression:     true, // compressing proxies hold back streamed events
	}
	if guarded {
		dialer.Control = checkDial
		transport.Proxy = nil
	}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case Origin(next.URL) != Origin(via[0].URL):
		return fmt.Errorf("%w: it leads to another origin, %s; use the final URL", ErrRedirect, Origin(next.URL))
	case next.Method != via[0].Method:
		return fmt.Errorf("%w: HTTP %d would turn a %s into a %s; use the final URL",
			ErrRedirect, next.Response.StatusCode, via[0].Method, next.Method)
	case len(via) > maxRedirects:
		return fmt.Errorf("%w: more than %d in a row", ErrRedirect, maxRedirects)
	}
	next.Header.Del("Referer") // it would repeat the first URL's query
	return nil
}

// Redact returns err without the URLs that net/http writes into its errors.
// [errors.Is] and [errors.As] still see the cause.
func Redact(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	cause := Redact(failed.Err)
	message := cause.Error()
	// net/http quotes an unusable Location, which tends to echo the request's URL.
	if strings.HasPrefix(message, "failed to parse Location header") {
		return fmt.Errorf("%w: its Location is not a valid URL", ErrRedirect)
	}
	if err == error(failed) { //nolint:errorlint // asks whether anything wraps it
		return cause
	}
	return &redacted{strings.ReplaceAll(err.Error(), failed.Error(), message), cause}
}

type redacted struct {
	message string
	cause   error
}

func (r *redacted) Error() string { return r.message }
func (r *redacted) Unwrap() error { return r.cause }
