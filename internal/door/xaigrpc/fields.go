package xaigrpc

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// fate is what becomes of a request's field. The values are the documentation's words.
type fate string

const (
	translated fate = "translated"
	passed     fate = "passed to Responses providers"
	dropped    fate = "dropped with a warning"
	refused    fate = "refused"
)

// field is one top-level field of a request.
type field struct {
	name protoreflect.Name
	fate fate
	// read translates a field that is set. It finds the value in r.in.
	read func(r *request)
	// note is for the documentation, and ends the warning or the refusal.
	note string
}

// fields is in the order of reading: messages and tool_choice depend on tools.
var fields = []field{
	{"model", translated, func(r *request) { r.Model = r.in.Model }, "required"},
	{"tools", translated, (*request).readTools, "mcp, function, web_search, x_search and code_execution"},
	{"tool_choice", translated, (*request).readChoice, "a mode, a function's name, or label.tool"},
	{"previous_response_id", translated, func(r *request) { r.Previous = bareID(r.in.PreviousResponseId) }, ""},
	{"messages", translated, (*request).readMessages, "a message's name is dropped, and a file_id refused"},
	{"parallel_tool_calls", translated, func(r *request) { r.ParallelCalls = r.in.ParallelToolCalls }, ""},
	{"max_turns", translated, func(r *request) { r.MaxTurns = r.count("max_turns", *r.in.MaxTurns) }, "model turns that call MCP tools"},
	{"max_tokens", translated, func(r *request) { r.MaxOutputTokens = r.count("max_tokens", *r.in.MaxTokens) }, "over all turns"},
	{"store_messages", translated, func(r *request) { r.Store = true }, "false by default"},
	{"use_encrypted_content", translated, nil, "carries MCP output through append; signed reasoning is always carried"},
	{"include", translated, (*request).readInclude, "mcp_call_output and verbose_streaming; other values are dropped"},
	{"response_format", translated, (*request).readFormat, ""},
	{"reasoning_effort", translated, (*request).readEffort, ""},
	{"temperature", translated, func(r *request) { r.Temperature = r.number("temperature", *r.in.Temperature, 0, 2) }, ""},
	{"top_p", translated, func(r *request) { r.TopP = r.number("top_p", *r.in.TopP, 0, 1) }, ""},
	{"frequency_penalty", translated, func(r *request) {
		r.FrequencyPenalty = r.number("frequency_penalty", *r.in.FrequencyPenalty, -2, 2)
	}, ""},
	{"presence_penalty", translated, func(r *request) {
		r.PresencePenalty = r.number("presence_penalty", *r.in.PresencePenalty, -2, 2)
	}, ""},
	{"seed", translated, func(r *request) { r.Seed = new(int64(*r.in.Seed)) }, ""},
	{"stop", translated, func(r *request) { r.Stop = r.in.Stop }, ""},
	{"user", translated, func(r *request) { r.User = r.in.User }, ""},
	{"n", translated, (*request).readN, "only 1"},

	{"service_tier", passed, (*request).readTier, ""},
	{"safety_identifier", passed, func(r *request) { r.pass("safety_identifier", r.in.SafetyIdentifier) }, ""},

	{"logprobs", dropped, nil, noLogprobs},
	{"top_logprobs", dropped, nil, noLogprobs},

	{"search_parameters", refused, nil, "list web_search or x_search under tools"},
	{"agent_count", refused, nil, "the gateway runs one loop"},
	{"guidelines", refused, nil, "they cannot be enforced here; write them in a system message"},
}

const noLogprobs = "log probabilities are not returned"

func (r *request) readField(f *field) {
	switch f.fate {
	case dropped:
		r.drop(string(f.name), f.note)
	case refused:
		r.refuse(string(f.name), "is not supported: %s", f.note)
	default:
		if f.read != nil {
			f.read(r)
		}
	}
}

func (r *request) pass(name, value string) {
	r.Extra = append(r.Extra, rawjson.Member{Name: name, Value: rawjson.Quote(value)})
}
