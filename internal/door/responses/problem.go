package responses

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
)

// withStatus is an error of HTTP itself, for which no kind of fault has a status.
type withStatus struct {
	error
	status int
}

func (e withStatus) Unwrap() error { return e.error }

// problem is an error in the API's terms.
type problem struct {
	status                     int
	message, kind, param, code string
}

func (f *flavour) problem(err error) problem {
	e := fault.From(err)
	p := problem{status: door.Status(e.Kind), message: e.Message, kind: "invalid_request_error", param: e.Field}
	switch e.Kind {
	case fault.Invalid:
		p.code = "invalid_request"
	case fault.Unauthenticated:
		p.kind, p.code = "authentication_error", "invalid_api_key"
	case fault.Forbidden:
		p.kind, p.code = "permission_error", "permission_denied"
	case fault.NotFound:
		switch e.Field {
		case "model":
			p.code = "model_not_found"
		case "previous_response_id":
			p.status, p.code = f.unknownPrevious, "previous_response_not_found"
		default:
			p.code = "not_found"
		}
	case fault.TooLarge:
		p.code = "request_too_large"
	case fault.RateLimited:
		p.kind, p.code = "rate_limit_error", "rate_limit_exceeded"
	case fault.ServerFailed:
		p.kind, p.code = "external_connector_error", "http_error"
		if f.listingFailed != "" {
			p.message = fmt.Sprintf(f.listingFailed, e.Server) + p.message
		}
	case fault.ModelFailed, fault.Internal:
		p.kind, p.code = "server_error", "server_error"
	}
	if exact, ok := errors.AsType[withStatus](err); ok {
		p.status = exact.status
	}
	return p
}

func (b buffer) problem(p problem) buffer {
	return b.raw(`{"message":`).text(p.message).raw(`,"type":`).text(p.kind).
		raw(`,"param":`).textOrNull(p.param).raw(`,"code":`).text(p.code).raw(`}`)
}

// fail sends an error, and beside it any response that holds what calls returned before it.
func (x *exchange) fail(err error, partial *convo.Response) {
	p := x.problem(err)
	if p.status == http.StatusTooManyRequests {
		door.SetRetryAfter(x.w, fault.From(err).RetryAfter)
	}
	body := buffer(`{"error":`).problem(p)
	if partial != nil {
		body = append(body.raw(`,"response":`), x.wholeResponse(partial)...)
	}
	x.reply(p.status, body.raw(`}`))
}
