package xaigrpc

import (
	"context"
	"errors"
	"strings"

	"connectrpc.com/connect/v2"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	maxQuoted = 100 // of a caller's own text, in an error
	// maxStatusBytes, once percent-encoded, is within the 8 KiB of metadata that clients read.
	maxStatusBytes = 1500
)

// status returns err as gRPC reports it.
func status(ctx context.Context, err error) error {
	wire, fromWire := errors.AsType[*connect.Error](err)
	_, ours := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return connect.NewError(connect.CodeDeadlineExceeded, "the call's deadline has passed")
	case ctx.Err() != nil:
		return connect.NewError(connect.CodeCanceled, "the call was cancelled")
	case ours || !fromWire:
		f := fault.From(err)
		return connect.NewError(code(f.Kind), valid(text.Prefix(respelled(f), maxStatusBytes)))
	case wire.Code() == connect.CodeResourceExhausted:
		return connect.Errorf(wire.Code(), "%s; the operator can raise limits.request_size", wire.Message())
	case wire.Code() == connect.CodeUnavailable:
		return connect.NewError(connect.CodeAborted, wire.Message())
	}
	return wire
}

// failure returns a response's error, if any, and says where its calls are kept.
func failure(response *convo.Response) error {
	if response.Err == nil || !response.Stored {
		return response.Err
	}
	located := *fault.From(response.Err)
	located.Message += "; the calls that were made are stored as response " + response.ID
	return &located
}

// code is never UNAVAILABLE, on which xAI's SDK repeats the request, and with it every tool call.
func code(kind fault.Kind) connect.Code {
	switch kind {
	case fault.Invalid:
		return connect.CodeInvalidArgument
	case fault.Unauthenticated:
		return connect.CodeUnauthenticated
	case fault.Forbidden:
		return connect.CodePermissionDenied
	case fault.NotFound:
		return connect.CodeNotFound
	case fault.TooLarge, fault.RateLimited:
		return connect.CodeResourceExhausted
	case fault.ServerFailed:
		return connect.CodeFailedPrecondition
	default:
		return connect.CodeInternal
	}
}

// spellings turn the field names of Responses, which lower layers use, into gRPC's.
var spellings = map[string]string{"input": "messages", "allowed_tools": "allowed_tool_names", "headers": "extra_headers"}

func respelled(f *fault.Error) string {
	start := strings.LastIndexByte(f.Field, '.') + 1
	problem, located := strings.CutPrefix(f.Message, f.Field+":")
	if name, differs := spellings[f.Field[start:]]; differs && located {
		return f.Field[:start] + name + ":" + problem
	}
	return f.Message
}

// valid makes s fit for a protobuf string, which fails its whole message unless it is UTF-8.
func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
