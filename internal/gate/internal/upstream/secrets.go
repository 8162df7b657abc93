package upstream

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	shortestSecret = 6 // anything shorter turns up in text by chance
	tokensKept     = 4
	quoteWidth     = 300
)

// secrets removes an endpoint's secrets from text that a server supplied, since
// servers echo what they were given.
type secrets struct {
	endpoint *Endpoint

	mu       sync.Mutex
	tokens   []string // the latest from endpoint.Token
	replacer *strings.Replacer
}

func (s *secrets) addToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.tokens, token) {
		s.tokens = append(s.tokens[max(0, len(s.tokens)+1-tokensKept):], token)
		s.replacer = nil
	}
}

func (s *secrets) scrub(message string) string {
	s.mu.Lock()
	if s.replacer == nil {
		s.replacer = newRedactor(append(secretsOf(s.endpoint), s.tokens...), s.endpoint.Label)
	}
	replacer := s.replacer
	s.mu.Unlock()
	return replacer.Replace(message)
}

// quote makes a server's text fit for an error or a log.
func (s *secrets) quote(message string) string {
	return text.Line(text.Prefix(s.scrub(message), 8*quoteWidth), quoteWidth)
}

// hide returns a library's error with no secret in its text.
func (s *secrets) hide(err error) error { return &cleaned{s.quote(err.Error()), err} }

// clean returns err with no secret in the JSON-RPC error that it may hold. All
// other text from a server is quoted as it is put into an error.
func (s *secrets) clean(err error) error {
	answer, ok := errors.AsType[*mcpwire.Error](err)
	if !ok {
		return err
	}
	scrubbed := &mcpwire.Error{Code: answer.Code, Message: s.scrub(answer.Message)}
	if data := jsontext.Value(s.scrub(string(answer.Data))); data.IsValid(rawjson.Lenient) {
		scrubbed.Data = data
	}
	if err.Error() == answer.Error() {
		return scrubbed
	}
	return &cleaned{strings.ReplaceAll(err.Error(), answer.Error(), s.quote(answer.Error())), scrubbed}
}

type cleaned struct {
	message string
	cause   error
}

func (e *cleaned) Error() string { return e.message }
func (e *cleaned) Unwrap() error { return e.cause }

func secretsOf(e *Endpoint) []string {
	values := slices.Clone(e.Args)
	for _, value := range e.Env {
		values = append(values, value)
	}
	for _, header := range e.Header {
		values = append(values, header...)
	}
	if u := e.URL; u != nil {
		password, _ := u.User.Password()
		values = append(values, u.User.Username(), password, basicAuth(u), u.Path, u.EscapedPath(), u.RawQuery)
		for _, parameter := range u.Query() {
			values = append(values, parameter...)
		}
	}
	return values
}

// newRedactor hides values, their parts (the token of "Bearer token" or
// "--key=token", the password of a database URL) and their usual escapes.
// The label is no secret, even where the URL's path repeats it.
func newRedactor(values []string, label string) *strings.Replacer {
	var forms []string
	for _, value := range values {
		parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\r\n/=&?:@;,\"'", r) })
		for _, part := range append(parts, value) {
			if len(part) >= shortestSecret && part != "Bearer" && part != label {
				quoted := rawjson.Quote(part)
				forms = append(forms, part, url.QueryEscape(part), string(quoted[1:len(quoted)-1]))
			}
		}
	}
	// At any one place, a Replacer takes the first form that matches.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, "[redacted]")
	}
	return strings.NewReplacer(pairs...)
}
