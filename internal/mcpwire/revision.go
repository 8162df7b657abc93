package mcpwire

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// The two eras. Legacy revisions open a session with initialize; in the modern
// era each request stands alone and states its revision in _meta.
const (
	Modern       = "2026-07-28"
	LatestLegacy = "2025-11-25"
)

// Revisions returns the supported revisions, newest first.
func Revisions() []string {
	return []string{Modern, LatestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}
}

// IsLegacy reports whether revision is a supported one of the legacy era.
func IsLegacy(revision string) bool { return slices.Contains(Revisions()[1:], revision) }

// UnsupportedVersion is a server's refusal of the requested revision.
func UnsupportedVersion(requested string) *Error {
	e := Errorf(CodeUnsupportedVersion, "unsupported protocol version %q", requested)
	e.Data = rawjson.Of(map[string]any{"supported": Revisions(), "requested": requested})
	return e
}

// The keys of _meta that the protocol defines.
const (
	MetaPrefix             = "io.modelcontextprotocol/"
	MetaProtocolVersion    = MetaPrefix + "protocolVersion"
	MetaClientCapabilities = MetaPrefix + "clientCapabilities"
	MetaClientInfo         = MetaPrefix + "clientInfo"
	MetaServerInfo         = MetaPrefix + "serverInfo"
	MetaLogLevel           = MetaPrefix + "logLevel"
	MetaSubscriptionID     = MetaPrefix + "subscriptionId"
	MetaProgressToken      = "progressToken"
)

// LogSeverity ranks a log level from 0 (debug) to 7 (emergency), or returns -1
// if there is no such level.
func LogSeverity(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, level)
}
