package mcp

import (
	"context"
	"errors"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

// maxQuoted bounds how much of a client's own text an error repeats.
const maxQuoted = 200

func invalidParams(format string, args ...any) *mcpwire.Error {
	return mcpwire.Errorf(mcpwire.CodeInvalidParams, format, args...)
}

func failure(format string, args ...any) *mcpwire.Error {
	return mcpwire.Errorf(mcpwire.CodeInternal, format, args...)
}

// wireError returns the JSON-RPC error for any failure, in the client's era.
func (d *Door) wireError(err error, modern bool) *mcpwire.Error {
	if refused, ok := errors.AsType[*gate.RefusedError](err); ok {
		return invalidParams("%v", refused)
	}
	if e, ok := errors.AsType[*fault.Error](err); ok {
		if e.Kind == fault.Internal || e.Kind == fault.ServerFailed {
			return failure("%s", e.Message)
		}
		return mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%s", e.Message)
	}
	if e, ok := errors.AsType[*mcpwire.Error](err); ok {
		if e.Code == mcpwire.CodeResourceNotFound && modern {
			return &mcpwire.Error{Code: mcpwire.CodeInvalidParams, Message: e.Message, Data: e.Data}
		}
		return e
	}
	if errors.Is(err, context.Canceled) {
		return failure("the request was cancelled")
	}
	d.opts.Logger.Error("an MCP request failed", "error", err)
	return failure("%s", fault.From(err).Message)
}

// fromServer rewords a server's complaint about the gateway's own envelope, which
// a client would take for a fault in its headers or its revision.
func fromServer(err error) error {
	if e, ok := errors.AsType[*mcpwire.Error](err); ok {
		switch e.Code {
		case mcpwire.CodeParse, mcpwire.CodeHeaderMismatch, mcpwire.CodeUnsupportedVersion:
			return failure("the server refused the gateway's request: %v", e)
		}
	}
	return err
}
