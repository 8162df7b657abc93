// Package door holds what the doors beneath it share. A door admits a caller,
// translates the request for the loop or the gate, and translates the answer back.
package door

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Admit identifies the caller. On refusal it sets WWW-Authenticate or
// Retry-After, and leaves the status and the body to the door.
type Admit func(http.ResponseWriter, *http.Request) (policy.Caller, error)

// MaxTools bounds the entries of a request's tools, at several times what any provider takes.
const MaxTools = 4096

// maxPrealloc bounds the memory that a Content-Length alone can claim.
const maxPrealloc = 1 << 20

// ReadBody reads a request's JSON body, of at most limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return fault.New(fault.TooLarge, "the request is larger than %d bytes; the operator can raise limits.request_size", limit)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	body, err := readAll(w, r, limit)
	if err == nil && len(body) > freeBytes {
		err = ChargeValues(r, bytes.Count(body, []byte(",")))
	}
	if busy, ok := errors.AsType[*fault.Error](err); ok {
		SetRetryAfter(w, time.Second)
		return nil, busy
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "the request's body did not arrive whole")
	}
	return body, nil
}

func readAll(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength <= 0 || r.ContentLength > maxPrealloc {
		return io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	if err := reserve(r, r.ContentLength); err != nil {
		return nil, err
	}
	body := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, body)
	return body, err
}

// SetRetryAfter tells a refused client how long to wait.
func SetRetryAfter(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(wait.Seconds())))))
}

// Status returns the HTTP status for a kind of fault.
func Status(kind fault.Kind) int {
	switch kind {
	case fault.Invalid:
		return http.StatusBadRequest
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.NotFound:
		return http.StatusNotFound
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.RateLimited:
		return http.StatusTooManyRequests
	case fault.ServerFailed:
		return http.StatusFailedDependency
	case fault.ModelFailed:
		return http.StatusBadGateway
	default:
		return http.StatusInternalServerError
	}
}

// RedactURL returns what a response may repeat of a server's URL: its origin.
func RedactURL(raw string) string {
	u, err := netguard.ParseURL(raw)
	if err != nil {
		return "" // absent, or about to be refused by the gate
	}
	return netguard.Origin(u) + "/<redacted>"
}
