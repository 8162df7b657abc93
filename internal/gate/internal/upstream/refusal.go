package upstream

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

const maxErrorBody = 256 << 10

// refusal returns the error for a response whose status is not a success. The
// request was c, if it was a call, and inSession if it named a session.
func (s *Server) refusal(resp *netguard.Response, c *call, inSession bool) error {
	body, _ := io.ReadAll(io.LimitReader(resp, maxErrorBody)) // the status is reason enough
	m, _ := mcpwire.Parse(body)                               // and the body may be anything
	answer := cmp.Or(m.Error, &mcpwire.Error{Message: string(body)})

	failure := &StatusError{Status: resp.Status}
	if m.Error != nil || !hasType(resp, "text/html") {
		failure.detail = s.secrets.quote(answer.Message)
	}
	if s.endpoint.Advise != nil && (resp.Status == http.StatusUnauthorized || resp.Status == http.StatusForbidden) {
		failure.advice = s.endpoint.Advise(&http.Response{StatusCode: resp.Status, Header: resp.Header, Request: &http.Request{Header: resp.Request.Header}})
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16); err == nil {
		failure.retryAfter = time.Duration(seconds) * time.Second
	}
	answered := c != nil && m.Error != nil && parseID(m.ID) == c.id
	switch status := resp.Status; {
	case status < 400 || status >= 500:
		return failure
	case answered && c.opensSession() && answer.Code == mcpwire.CodeUnsupportedVersion:
		return &notRun{answer, true}
	case sessionGone(status, answer, inSession) || c != nil && wrongEra(status, answer, c.modern):
		return &notRun{failure, true}
	case answered && (status == http.StatusBadRequest || status == http.StatusNotFound):
		return answer
	default:
		return &notRun{error: failure}
	}
}

// sessionGone recognises a server's refusal to dispatch a request outside a
// session that it knows. The protocol says 404; the phrases are those of
// the SDKs and their examples, which say 400.
func sessionGone(status int, answer *mcpwire.Error, inSession bool) bool {
	if status == http.StatusNotFound && inSession {
		return answer.Code != mcpwire.CodeMethodNotFound && answer.Code != mcpwire.CodeResourceNotFound
	}
	return fromTransport(status, answer) && mentions(answer.Message,
		"no valid session", "missing session id", "invalid session id", "invalid or missing session", "mcp-session-id",
		"session not found", "no transport found for session", "server not initialized", "expect initialize")
}

// wrongEra recognises a server that has changed revision since the handshake.
func wrongEra(status int, answer *mcpwire.Error, modern bool) bool {
	switch answer.Code {
	case mcpwire.CodeUnsupportedVersion:
		return true
	case mcpwire.CodeHeaderMismatch:
		return !modern
	case mcpwire.CodeInvalidParams:
		return !modern && mentions(answer.Message, "_meta", mcpwire.MetaPrefix)
	}
	return fromTransport(status, answer) && mentions(answer.Message, "unsupported protocol version")
}

// fromTransport tells a refusal by a server's HTTP layer from a tool's error.
func fromTransport(status int, answer *mcpwire.Error) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}, status) &&
		slices.Contains([]int{0, -32000, -32001, mcpwire.CodeInvalidRequest}, answer.Code)
}

func mentions(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}
