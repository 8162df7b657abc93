package responses

import (
	"strconv"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// A response object is written in three pieces, so that a stream encodes each
// once: what was asked, the output, and how it ended.

func (f *flavour) wholeResponse(r *convo.Response) buffer {
	b := make(buffer, 0, 4<<10).asked(r).raw(`,"output":[`)
	for i := range r.Output {
		if it, ok := f.show(r.ID, &r.Output[i]); ok {
			b = b.next().item(it)
		}
	}
	return b.raw(`]`).ending(f, r)
}

func (b buffer) asked(r *convo.Response) buffer {
	b = b.raw(`{"id":`).text(responsePrefix + r.ID).raw(`,"object":"response","created_at":`).number(int(r.Created.Unix())).
		raw(`,"model":`).text(r.Model).raw(`,"instructions":`).textOrNull(r.Instructions).raw(`,"previous_response_id":`)
	if r.Previous == "" {
		b = b.raw(`null`)
	} else {
		b = b.text(responsePrefix + r.Previous)
	}
	echo := rawjson.Split(r.Echo) // another door's response may have none
	for i := range fields {
		if f := &fields[i]; f.unset != "" {
			b = b.raw(`,"`).raw(f.name).raw(`":`).jsonOr(echo.Get(f.name), f.unset)
		}
	}
	return b
}

// statusOf returns a response's status and, if that is incomplete, the reason.
func statusOf(r *convo.Response) (status, reason string) {
	switch r.Stop {
	case "":
		return inProgress, ""
	case convo.StopFailed:
		return failed, ""
	case convo.StopMaxTokens:
		return incomplete, "max_output_tokens"
	case convo.StopFiltered:
		return incomplete, "content_filter"
	default:
		return completed, ""
	}
}

func (b buffer) ending(f *flavour, r *convo.Response) buffer {
	status, reason := statusOf(r)
	switch b = b.raw(`,"status":`).text(status); status {
	case inProgress:
		return b.raw(`,"completed_at":null,"incomplete_details":null,"error":null,"usage":null}`)
	case completed:
		b = b.raw(`,"completed_at":`).number(int(r.Completed.Unix())).raw(`,"incomplete_details":null,"error":null`)
	case incomplete:
		b = b.raw(`,"completed_at":null,"incomplete_details":{"reason":`).text(reason).raw(`},"error":null`)
	case failed:
		b = b.raw(`,"completed_at":null,"incomplete_details":null,"error":`).problem(f.problem(r.Err))
	}
	return b.raw(`,"usage":`).usage(f, r.Usage).raw(`}`)
}

func (b buffer) usage(f *flavour, u convo.Usage) buffer {
	b = b.raw(`{"input_tokens":`).number(u.Input).
		raw(`,"input_tokens_details":{"cached_tokens":`).number(u.Cached).raw(`,"cache_write_tokens":`).number(u.CacheWrite).
		raw(`},"output_tokens":`).number(u.Output).raw(`,"output_tokens_details":{"reasoning_tokens":`).number(u.Reasoning).
		raw(`},"total_tokens":`).number(u.Input + u.Output)
	if f.serverToolUsage {
		b = b.raw(`,"num_sources_used":0,"num_server_side_tools_used":`).number(u.ServerCalls).
			raw(`,"server_side_tool_usage_details":{"mcp_calls":`).number(u.ServerCalls).raw(`}`)
		if u.CostTicks != 0 {
			b = strconv.AppendInt(b.raw(`,"cost_in_usd_ticks":`), u.CostTicks, 10)
		}
	}
	return b.raw(`}`)
}
