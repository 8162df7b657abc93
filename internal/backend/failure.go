package backend

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/eventstream"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/text"
)

// refusal is an answer with a status other than success.
type refusal struct {
	status     int
	retryAfter time.Duration
	reason     *dialect.Error
}

func (r *refusal) Error() string {
	return cmp.Or(r.reason.Message, r.reason.Code, http.StatusText(r.status), "no reason given")
}

func (r *refusal) mentions(words string) bool {
	return strings.Contains(strings.ToLower(r.reason.Message), words)
}

// isAboutKey also recognises the 400 with which xAI and Gemini refuse a key.
func (r *refusal) isAboutKey() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.status == http.StatusBadRequest &&
		slices.ContainsFunc([]string{"incorrect api key", "valid api key", "api key not valid", "api key expired"}, r.mentions)
}

// unreachable is a request that got no answer.
type unreachable struct{ error }

// retryAfter reads the header in seconds or as a date. It returns 0 for anything else.
func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// isPassing reports whether another attempt may succeed, and how long the provider asks to wait.
func isPassing(err error) (time.Duration, bool) {
	if r, ok := errors.AsType[*refusal](err); ok {
		busy := r.status == http.StatusTooManyRequests && r.reason.Code != "insufficient_quota"
		return r.retryAfter, busy || r.status == http.StatusRequestTimeout || r.status >= 500 && r.status != http.StatusNotImplemented
	}
	if e, ok := errors.AsType[*dialect.Error](err); ok {
		return 0, e.Code == "overloaded_error"
	}
	_, unanswered := errors.AsType[*unreachable](err)
	return 0, unanswered
}

// refusesEncryption recognises OpenAI's answer for a model that does not reason.
func refusesEncryption(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == http.StatusBadRequest && r.mentions("encrypted content is not supported")
}

// explain turns the failure of an exchange into what a caller may read.
func (b *Backend) explain(err error) *fault.Error {
	name, why := b.quirks.Name, text.Line(b.secrets.Replace(err.Error()), 1000)
	if r, ok := errors.AsType[*refusal](err); ok {
		return b.explainRefusal(r, why)
	}
	if _, ok := errors.AsType[*unreachable](err); ok {
		return fault.New(fault.ModelFailed, "%s could not be reached (%s); check that it is up, and the model's base_url", name, why)
	}
	switch over, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		why = fmt.Sprintf("the reply is over the limit of %d MiB", over.Limit>>20)
	case errors.Is(err, eventstream.ErrTooLarge):
		why = fmt.Sprintf("an event is over the limit of %d MiB", maxReplyBytes>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		why = dialect.ErrCutShort.Error()
	}
	return fault.New(fault.ModelFailed, "%s failed: %s", name, why)
}

func (b *Backend) explainRefusal(r *refusal, why string) *fault.Error {
	name := b.quirks.Name
	switch {
	case r.isAboutKey():
		// The provider's words may quote part of the key, so they go no further.
		return fault.New(fault.ModelFailed, "%s refused the gateway's key (HTTP %d); check the model's api_key, and that its account may use this model", name, r.status)
	case r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity:
		return fault.New(fault.Invalid, "%s refused the request: %s", name, why)
	case r.status == http.StatusRequestEntityTooLarge:
		return fault.New(fault.TooLarge, "the request is too large for %s: %s", name, why)
	case r.status == http.StatusTooManyRequests:
		err := fault.New(fault.RateLimited, "%s is limiting requests: %s", name, why)
		err.RetryAfter = r.retryAfter
		return err
	case r.status == http.StatusNotFound && b.model == "" && r.mentions("model"):
		err := fault.Field("model", "%s does not serve it: %s", name, why)
		err.Kind = fault.NotFound
		return err
	case r.status == http.StatusNotFound:
		return fault.New(fault.ModelFailed, "%s answered HTTP 404 (%s); check the model's name and base_url, which usually ends in /v1", name, why)
	}
	return fault.New(fault.ModelFailed, "%s failed with HTTP %d: %s", name, r.status, why)
}

// shortestSecret keeps a placeholder key such as "x" from blotting out every message.
const shortestSecret = 4

// scrubber returns a replacer that hides secrets and every part of base.
func scrubber(base *url.URL, secrets []string) *strings.Replacer {
	password, _ := base.User.Password()
	secrets = append(secrets, base.String(), base.Host, base.Hostname(), base.User.Username(), password,
		base.Path, base.EscapedPath(), base.RawQuery)
	for _, values := range base.Query() {
		secrets = append(secrets, values...)
	}
	for segment := range strings.SplitSeq(base.Path, "/") {
		if len(segment) >= 2*shortestSecret { // not "openai" or "v1beta"
			secrets = append(secrets, segment)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[redacted]", url.QueryEscape(secret), "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}
