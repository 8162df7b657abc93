package mcpwire

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// The protocol's HTTP headers, in the canonical case of net/http.
const (
	HeaderProtocolVersion = "Mcp-Protocol-Version"
	HeaderSessionID       = "Mcp-Session-Id"
	HeaderMethod          = "Mcp-Method"
	HeaderName            = "Mcp-Name"
	HeaderParamPrefix     = "Mcp-Param-"
)

// SetHeaders writes the headers that mirror a modern request. The arguments of
// a tool call are left to [ParamHeaders.Set].
func SetHeaders(h http.Header, method string, params rawjson.Object) {
	h[HeaderProtocolVersion] = []string{Modern}
	h[HeaderMethod] = []string{method}
	if member := namedBy(method); member != "" {
		h[HeaderName] = []string{wrap(params.Text(member))}
	}
}

// CheckHeaders holds the headers of a modern request against its body, whose
// _meta states revision. The arguments of a tool call are left to
// [ParamHeaders.Check].
func CheckHeaders(h http.Header, revision, method string, params rawjson.Object) *Error {
	if err := checkHeader(h, HeaderProtocolVersion, func(got string) bool { return got == revision }); err != nil {
		return err
	}
	if err := checkHeader(h, HeaderMethod, func(got string) bool { return got == method }); err != nil {
		return err
	}
	member := namedBy(method)
	if member == "" {
		return nil
	}
	return checkHeader(h, HeaderName, func(got string) bool {
		name, ok := unwrap(got)
		return ok && name == params.Text(member)
	})
}

func checkHeader(h http.Header, name string, matches func(string) bool) *Error {
	switch values := h[name]; {
	case len(values) == 0:
		return Errorf(CodeHeaderMismatch, "the %s header is missing", name)
	case len(values) > 1:
		return Errorf(CodeHeaderMismatch, "the %s header is given more than once", name)
	case !matches(strings.Trim(values[0], " \t")):
		return Errorf(CodeHeaderMismatch, "the %s header does not match the body", name)
	}
	return nil
}

// namedBy returns the member of params that Mcp-Name mirrors, if any.
func namedBy(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return "name"
	case "resources/read":
		return "uri"
	}
	return ""
}

const wrapPrefix, wrapSuffix = "=?base64?", "?="

// wrap encodes a value that would not survive as a header.
func wrap(value string) string {
	_, lookalike := wrapped(value)
	if lookalike || value != strings.Trim(value, " ") || strings.ContainsFunc(value, unsafeInHeader) {
		return wrapPrefix + base64.StdEncoding.EncodeToString([]byte(value)) + wrapSuffix
	}
	return value
}

func unwrap(header string) (value string, ok bool) {
	encoded, ok := wrapped(header)
	if !ok {
		return header, !strings.ContainsFunc(header, func(r rune) bool { return r != '\t' && unsafeInHeader(r) })
	}
	decoded, err := base64.StdEncoding.Strict().DecodeString(encoded)
	return string(decoded), err == nil
}

func wrapped(s string) (inner string, ok bool) {
	if inner, ok = strings.CutPrefix(s, wrapPrefix); !ok {
		return "", false
	}
	return strings.CutSuffix(inner, wrapSuffix)
}

func unsafeInHeader(r rune) bool { return r < ' ' || r > '~' }
