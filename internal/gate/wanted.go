package gate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Limits on what one request may name.
const (
	maxServers     = 256
	maxLabelBytes  = 128
	maxListedNames = 20_000
	maxDescription = 32 << 10
)

// Wanted is a server as a request names it. It has no place for a command.
type Wanted struct {
	Label         string
	URL           string // may be empty if Label is configured
	Authorization string
	Headers       map[string]string
	// Scope narrows what the config and the profile allow; nil leaves that as it is.
	Scope *policy.Scope
	// Field locates the entry in its request, for errors: "tools[0]".
	Field string
}

func (w *Wanted) field(member string) string { return strings.TrimPrefix(w.Field+"."+member, ".") }

func (w *Wanted) invalid(member, format string, args ...any) *fault.Error {
	return fault.Field(w.field(member), format, args...)
}

func checkWanted(wanted []Wanted) error {
	if len(wanted) > maxServers {
		return fault.Field("tools", "%d MCP servers, and the limit is %d", len(wanted), maxServers)
	}
	for i := range wanted {
		w := &wanted[i]
		switch {
		case strings.TrimSpace(w.Label) == "":
			return w.invalid("server_label", `is required; give the server a short name, such as "crm"`)
		case len(w.Label) > maxLabelBytes || strings.ContainsFunc(w.Label, unicode.IsControl):
			return w.invalid("server_label", "must be one line of at most %d bytes", maxLabelBytes)
		case slices.ContainsFunc(wanted[:i], func(earlier Wanted) bool { return earlier.Label == w.Label }):
			return w.invalid("server_label", "%q is used twice; give each server its own label", w.Label)
		case w.Scope == nil:
		case len(w.Scope.Description) > maxDescription:
			return w.invalid("server_description", "is %d bytes long, and the limit is %d", len(w.Scope.Description), maxDescription)
		case len(w.Scope.Allowed.Patterns) > maxListedNames:
			return w.invalid("allowed_tools", "has %d entries, and the limit is %d", len(w.Scope.Allowed.Patterns), maxListedNames)
		}
	}
	return nil
}

// credentialField names the member that carries the request's credentials, if any does.
func (w *Wanted) credentialField() string {
	switch {
	case w.Authorization != "":
		return "authorization"
	case len(w.Headers) > 0:
		return "headers"
	}
	return ""
}

// transportHeaders are written by the MCP client. Set by anyone else, they could
// make a server read another request than the one that was checked.
var transportHeaders = []string{
	"Connection", "Content-Encoding", "Content-Length", "Expect", "Host", "Keep-Alive", "Last-Event-Id",
	"Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// credentials builds the headers for a server. Its errors quote no value.
func credentials(authorization string, headers map[string]string) (http.Header, error) {
	header := make(http.Header, len(headers)+1)
	set := func(name, value string) error {
		name, value = http.CanonicalHeaderKey(name), strings.TrimSpace(value)
		switch old, taken := header[name]; {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("a header's name holds a character that HTTP does not allow; write it as {%q: %q}", "X-Name", "value")
		case slices.Contains(transportHeaders, name) || strings.HasPrefix(name, "Mcp-"):
			return fmt.Errorf("the header %s belongs to the transport; remove it", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("the value for %s holds a line break or a control character", name)
		case taken && old[0] != value:
			return fmt.Errorf("%s is given twice with different values; keep one", name)
		}
		header[name] = []string{value}
		return nil
	}
	for name, value := range headers {
		if err := set(name, value); err != nil {
			return nil, err
		}
	}
	// Copied from a server's curl example, these say what the client sends anyway.
	delete(header, "Accept")
	delete(header, "Content-Type")

	if authorization = strings.TrimSpace(authorization); authorization == "" {
		return header, nil
	}
	if !strings.Contains(authorization, " ") { // a bare token, not "Bearer x" or "Basic x"
		authorization = "Bearer " + authorization
	}
	return header, set("Authorization", authorization)
}
