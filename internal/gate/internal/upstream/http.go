package upstream

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

// roundTrip is the only way out over HTTP. If the request is known not to have
// left, the error is a *notRun.
func (s *Server) roundTrip(ctx context.Context, r netguard.Request) (*netguard.Response, error) {
	client := s.pool.open
	if s.endpoint.Guarded {
		client = s.pool.guarded
	}
	resp, err := client.Do(ctx, r)
	switch {
	case err == nil:
		return resp, nil
	case errors.Is(err, netguard.ErrPrivate):
		return nil, &notRun{error: netguard.ErrPrivate} // without what the name resolved to
	case is[*netguard.UnsentError](err):
		return nil, &notRun{error: s.networkError(err)}
	}
	return nil, s.networkError(err)
}

// networkError hides secrets, since net/http quotes a response that it cannot parse.
func (s *Server) networkError(err error) error {
	return &networkError{cmp.Or(context.Cause(s.pool.ctx), s.secrets.hide(err))}
}

// fetch makes a round trip with the endpoint's OAuth token, if it has one, and
// renews a token that is rejected.
func (s *Server) fetch(ctx context.Context, r netguard.Request) (*netguard.Response, error) {
	if s.endpoint.Token == nil {
		return s.roundTrip(ctx, r)
	}
	token, err := s.endpoint.Token(ctx, "")
	if err != nil {
		return nil, &notRun{error: s.secrets.hide(err)}
	}
	resp, err := s.roundTrip(ctx, s.withToken(r, token))
	if err != nil || resp.Status != http.StatusUnauthorized || token == "" {
		return resp, err
	}
	renewed, err := s.endpoint.Token(ctx, token)
	if err == nil && (renewed == token || renewed == "") {
		return resp, nil
	}
	resp.Close()
	if err != nil {
		return nil, &notRun{error: fmt.Errorf("%w: %w", &StatusError{Status: resp.Status}, s.secrets.hide(err))}
	}
	return s.roundTrip(ctx, s.withToken(r, renewed))
}

func (s *Server) withToken(r netguard.Request, token string) netguard.Request {
	if token != "" {
		s.secrets.addToken(token)
		r.Header = with(r.Header, "Authorization", "Bearer "+token)
	}
	return r
}

// with returns a copy of h in which name has value.
func with(h http.Header, name, value string) http.Header {
	h = maps.Clone(h)
	h[name] = []string{value}
	return h
}

// baseRequest returns the POST from which all of a session's requests derive.
func (s *Server) baseRequest() (netguard.Request, error) {
	target := *s.endpoint.URL
	h := http.Header{"User-Agent": {"tamis/" + s.pool.options.Version}}
	if target.User != nil {
		h.Set("Authorization", "Basic "+basicAuth(&target))
		target.User = nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.endpoint.Header)) {
		if err := addHeader(h, http.CanonicalHeaderKey(name), s.endpoint.Header[name]); err != nil {
			return netguard.Request{}, err
		}
	}
	h.Set("Accept", "application/json, text/event-stream")
	h.Set("Content-Type", "application/json")
	return netguard.Request{Method: http.MethodPost, URL: &target, Header: h}, nil
}

func addHeader(h http.Header, name string, values []string) error {
	invalid := func(value string) bool { return !httpguts.ValidHeaderFieldValue(value) }
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("a header's name is not valid; it may hold no space, colon or control character")
	case slices.ContainsFunc(values, invalid):
		return fmt.Errorf("the value of the %s header holds a line break or control character; remove it", name)
	case name == mcpwire.HeaderSessionID, name == mcpwire.HeaderMethod, name == mcpwire.HeaderName,
		name == headerLastEventID, strings.HasPrefix(name, mcpwire.HeaderParamPrefix):
		return fmt.Errorf("the %s header belongs to the protocol; remove it from the server's headers", name)
	case len(values) == 0, name == mcpwire.HeaderProtocolVersion, name == "Accept-Encoding": // negotiated
	case name == "Authorization":
		h[name] = values[:1]
	case strings.HasSuffix(name, "Idempotency-Key"):
		h[strings.ToLower(name)] = values // in canonical case, it would license net/http to repeat a POST
	default:
		h[name] = values
	}
	return nil
}

func basicAuth(u *url.URL) string {
	if u.User == nil {
		return ""
	}
	password, _ := u.User.Password()
	return base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
}

// forEvents turns a POST into the GET for an event stream.
func forEvents(r netguard.Request) netguard.Request {
	r.Method, r.Body, r.Header = http.MethodGet, nil, with(r.Header, "Accept", "text/event-stream")
	delete(r.Header, "Content-Type")
	return r
}

func hasType(resp *netguard.Response, mediaType string) bool {
	got := resp.ContentType
	return len(got) >= len(mediaType) && strings.EqualFold(got[:len(mediaType)], mediaType)
}

// readBody reads one message.
func (s *Server) readBody(ctx context.Context, resp *netguard.Response) ([]byte, error) {
	body, err := s.lanes.ReadBody(ctx, resp, resp.Length, s.pool.options.MaxMessageBytes)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, mcpwire.TooLarge(over.Limit)
	} else if err != nil {
		return nil, s.networkError(err)
	}
	return body, nil
}
