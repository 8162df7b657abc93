package dialect

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// ErrCutShort reports a reply that lacks its proper ending.
var ErrCutShort = errors.New("the reply ended before it was complete")

// Error is a failure in a provider's own words, which may quote a secret.
type Error struct {
	Code    string
	Message string
}

func (e *Error) Error() string { return cmp.Or(e.Message, e.Code, "no reason given") }

// ParseError reads any of the shapes in which providers report a failure: flat,
// nested under "error", or wrapped in an array. Both fields may stay empty.
func ParseError(body jsontext.Value) *Error {
	if list := rawjson.Elements(body); len(list) > 0 {
		body = list[0]
	}
	o := rawjson.Split(body) // a proxy's HTML page says nothing useful
	if nested := o.Object("error"); nested != nil {
		o = nested
	}
	return &Error{
		Code:    cmp.Or(o.Text("code"), o.Text("type"), o.Text("status")),
		Message: cmp.Or(o.Text("message"), o.Text("error"), o.Text("detail")),
	}
}

// Unmarshal decodes a reply or one of its events.
func Unmarshal(data []byte, into any) error {
	if err := json.Unmarshal(data, into, rawjson.Lenient); err != nil {
		return fmt.Errorf("the reply is malformed: %w", err)
	}
	return nil
}
