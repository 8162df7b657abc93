package xaigrpc

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// field is one top-level field of a request.
type field struct {
	name protoreflect.Name
	fate door.Fate
	// read translates a field that is set. It finds the value in r.in.
	read func(r *request)
	// note is for the documentation, and ends the warning or the refusal.
	note string
}

// fields is in the order of reading: messages and tool_choice depend on tools.
var fields = []field{
	{"model", door.Translated, func(r *request) { r.Model = r.in.Model }, "required"},
	{"tools", door.Translated, (*request).readTools, "mcp, function, web_search, x_search and code_execution"},
	{"tool_choice", door.Translated, (*request).readChoice, "a mode, a function's name, or label.tool"},
	{"previous_response_id", door.Translated, func(r *request) { r.Previous = bareID(r.in.PreviousResponseId) }, ""},
	{"messages", door.Translated, (*request).readMessages, "a message's name is dropped, and a file_id refused"},
	{"parallel_tool_calls", door.Translated, func(r *request) { r.ParallelCalls = r.in.ParallelToolCalls }, ""},
	{"max_turns", door.Translated, func(r *request) { r.MaxTurns = r.count("max_turns", *r.in.MaxTurns) }, "model turns that call MCP tools"},
	{"max_tokens", door.Translated, func(r *request) { r.MaxOutputTokens = r.count("max_tokens", *r.in.MaxTokens) }, "over all turns"},
	{"store_messages", door.Translated, func(r *request) { r.Store = true }, "false by default"},
	{"use_encrypted_content", door.Translated, nil, "carries MCP output through append; signed reasoning is always carried"},
	{"include", door.Translated, (*request).readInclude, "mcp_call_output and verbose_streaming; other values are dropped"},
	{"response_format", door.Translated, (*request).readFormat, ""},
	{"reasoning_effort", door.Translated, (*request).readEffort, ""},
	{"temperature", door.Translated, func(r *request) { r.Temperature = r.number("temperature", *r.in.Temperature, 0, 2) }, ""},
	{"top_p", door.Translated, func(r *request) { r.TopP = r.number("top_p", *r.in.TopP, 0, 1) }, ""},
	{"frequency_penalty", door.Translated, func(r *request) {
		r.FrequencyPenalty = r.number("frequency_penalty", *r.in.FrequencyPenalty, -2, 2)
	}, ""},
	{"presence_penalty", door.Translated, func(r *request) {
		r.PresencePenalty = r.number("presence_penalty", *r.in.PresencePenalty, -2, 2)
	}, ""},
	{"seed", door.Translated, func(r *request) { r.Seed = new(int64(*r.in.Seed)) }, ""},
	{"stop", door.Translated, func(r *request) { r.Stop = r.in.Stop }, ""},
	{"user", door.Translated, func(r *request) { r.User = r.in.User }, ""},
	{"n", door.Translated, (*request).readN, "only 1"},

	{"service_tier", door.Passed, (*request).readTier, ""},
	{"safety_identifier", door.Passed, func(r *request) { r.pass("safety_identifier", r.in.SafetyIdentifier) }, ""},

	{"logprobs", door.Dropped, nil, door.NoLogprobs},
	{"top_logprobs", door.Dropped, nil, door.NoLogprobs},

	{"search_parameters", door.Refused, nil, "list web_search or x_search under tools"},
	{"agent_count", door.Refused, nil, "the gateway runs one loop"},
	{"guidelines", door.Refused, nil, "they cannot be enforced here; write them in a system message"},
}

func (r *request) readField(f *field) {
	switch f.fate {
	case door.Dropped:
		r.drop(string(f.name), f.note)
	case door.Refused:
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
