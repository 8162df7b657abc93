package gate

import (
	"errors"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/telemetry"
)

// measured names the call for metrics and traces, which a caller or a model must
// not be able to fill with names of its choosing.
func (t *target) measured(c Call) telemetry.Call {
	m := telemetry.Call{Profile: t.Caller.Profile, Server: telemetry.Other, Tool: telemetry.Other, Decision: t.Decision}
	if c.Peer != nil {
		m.TraceParent = c.Peer.Trace.Text("traceparent")
	}
	if t.configured {
		m.Server = t.Server
		if t.tool != nil {
			m.Tool = t.Tool
		}
	}
	return m
}

func (g *Gate) recordOutcome(entry audit.Entry, t *target, result Result, err error) audit.Status {
	outcome := audit.Outcome{Status: audit.OK, ResultBytes: len(result.Raw)}
	switch {
	case errors.Is(err, upstream.ErrOutcomeUnknown):
		outcome.Status = audit.Unknown
	case err != nil:
		outcome.Status = audit.Failed
	case result.IsError:
		outcome.Status = audit.ToolError
	}
	if outcome.Status != audit.OK {
		// A server's own words may echo its credentials, so only ours are logged.
		log := g.Logger.With("server_label", t.Server, "tool", t.Tool, "outcome", outcome.Status)
		if e, ok := errors.AsType[*fault.Error](err); ok {
			log = log.With("error", e.Cause)
		}
		log.Warn("call failed")
	}
	if err := g.Audit.After(entry, outcome); err != nil {
		g.Logger.Error("the outcome of a call cannot be written to the audit log", "error", err)
	}
	return outcome.Status
}
