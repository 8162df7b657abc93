// Package fault is the error that crosses a door. Lower layers say what kind of
// thing went wrong; each door maps kinds to its own wire format in one place.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind says who must act on an [Error].
type Kind int

// The kinds of fault.
const (
	Internal        Kind = iota // the gateway or its configuration
	Invalid                     // the request is wrong
	Unauthenticated             // the key is missing or unknown
	Forbidden                   // the caller may not do this
	NotFound                    // no such model, response or server, for this caller
	TooLarge                    // past a stated limit
	RateLimited                 // by the gateway or by the provider
	ServerFailed                // an MCP server could not be reached or listed
	ModelFailed                 // the model's provider failed
)

// Error is a failure that a caller may read: its message holds no secret and
// names no hidden tool.
type Error struct {
	Kind       Kind
	Message    string
	Field      string        // the request field at fault, such as "tools[0].server_url"
	Server     string        // the label of the server at fault
	RetryAfter time.Duration // for RateLimited, if known
	Cause      error         // for the operator; never sent to a caller
}

// New returns an error of the given kind.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Field returns an [Invalid] error about one field of the request.
func Field(field, format string, args ...any) *Error {
	return &Error{Kind: Invalid, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// From returns the *Error in err's chain. Any other error becomes an [Internal]
// one that says nothing, since its text was not written for callers.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Message: "internal error; the gateway's log has the cause", Cause: err}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }
