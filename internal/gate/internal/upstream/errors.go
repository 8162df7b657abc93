package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

// ErrOutcomeUnknown is wrapped by the error of a request that may have reached
// the server but got no answer.
var ErrOutcomeUnknown = errors.New("the server may have run the request, so its outcome is unknown")

var (
	errClosed   = errors.New("the gateway is shutting down")
	errIdle     = errors.New("the session was idle")
	errLost     = errors.New("the server ended the session")
	errNoAnswer = errors.New("the server closed the stream without answering")
	errProtocol = errors.New("the server does not follow the protocol")
)

func protocolError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errProtocol, fmt.Sprintf(format, args...))
}

// notRun marks the failure of a request that the server is known not to have
// run. Any other failure, short of an answer, leaves the outcome unknown.
type notRun struct {
	error
	stale bool // the session is gone or of the wrong era, and a new one may do better
}

func (e *notRun) Unwrap() error { return e.error }

func isStale(err error) bool {
	e, ok := errors.AsType[*notRun](err)
	return ok && e.stale
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// networkError is a failure below HTTP.
type networkError struct{ error }

func (e *networkError) Unwrap() error { return e.error }

// StatusError is an HTTP response that is not an answer to the request.
type StatusError struct {
	Status int

	detail     string // from the body, scrubbed
	advice     string // from the token source
	retryAfter time.Duration
}

func (e *StatusError) Error() string {
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if e.detail != "" && !strings.Contains(message, e.detail) {
		message += ": " + e.detail
	}
	if e.advice != "" {
		message += "; " + e.advice
	} else if e.Status == http.StatusUnauthorized {
		message += "; check the server's authorization"
	}
	return message
}

func statusOf(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status
	}
	return 0
}

// isTransient reports whether connecting or listing may succeed a moment later.
func isTransient(err error) bool {
	status := statusOf(err)
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		errors.Is(err, errNoAnswer) || errors.Is(err, errLost) || is[*networkError](err)
}

// isAnswer reports whether err is the server's own verdict on a request.
func isAnswer(err error) bool { return is[*mcpwire.Error](err) }
