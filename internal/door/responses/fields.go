package responses

import (
	"slices"
	"sync"

	"github.com/tamis-mcp/tamis/internal/door"
)

// field is one top-level member of a request.
type field struct {
	name string
	fate door.Fate
	// read translates the value. It is not called for null.
	read func(*request, value)
	// idle values ask for nothing, and count as absent. SDKs send them unbidden.
	idle []string
	// unset is what a response repeats if the request had no value; "" for a field that is not repeated.
	unset string
	// note is for the documentation, and ends the warning or the refusal.
	note string
}

// fields is in the order of reading. A passed field must be one that can bring
// neither tools nor anything that the provider has stored.
var fields = []field{
	{name: "model", fate: door.Translated, read: func(r *request, v value) { r.Model = v.text() }, note: "required"},
	{name: "input", fate: door.Translated, read: (*request).readInput, note: "a string, or an array of items"},
	{name: "instructions", fate: door.Translated, read: func(r *request, v value) { r.Instructions = v.text() }},
	{name: "tools", fate: door.Translated, read: (*request).readTools, unset: `[]`},
	{name: "tool_choice", fate: door.Translated, read: (*request).readChoice, unset: `"auto"`},
	{name: "parallel_tool_calls", fate: door.Translated, read: func(r *request, v value) { r.ParallelCalls = v.flag() }, unset: `true`},
	{name: "max_turns", fate: door.Translated, read: func(r *request, v value) { r.MaxTurns = v.count() }, note: "model turns that call MCP tools"},
	{name: "max_tool_calls", fate: door.Translated, read: func(r *request, v value) { r.MaxCalls = v.count() }, unset: `null`, note: "MCP calls"},
	{name: "max_output_tokens", fate: door.Translated, read: func(r *request, v value) { r.MaxOutputTokens = v.count() }, unset: `null`, note: "over all turns"},
	{name: "stream", fate: door.Translated, read: func(r *request, v value) { r.Stream = v.isTrue() }},
	{name: "store", fate: door.Translated, read: func(r *request, v value) { r.Store = v.isTrue() }, unset: `true`, note: "true by default"},
	{name: "previous_response_id", fate: door.Translated, read: func(r *request, v value) { r.Previous = bareID(v.text(), responsePrefix) }},
	{name: "text", fate: door.Translated, read: (*request).readText, unset: `{"format":{"type":"text"}}`, note: "format and verbosity"},
	{name: "reasoning", fate: door.Translated, read: (*request).readReasoning, unset: `null`, note: "effort and summary"},
	{name: "temperature", fate: door.Translated, read: func(r *request, v value) { r.Temperature = v.number(0, 2) }, unset: `null`},
	{name: "top_p", fate: door.Translated, read: func(r *request, v value) { r.TopP = v.number(0, 1) }, unset: `null`},
	{name: "frequency_penalty", fate: door.Translated, read: func(r *request, v value) { r.FrequencyPenalty = v.number(-2, 2) }, unset: `0`},
	{name: "presence_penalty", fate: door.Translated, read: func(r *request, v value) { r.PresencePenalty = v.number(-2, 2) }, unset: `0`},
	{name: "seed", fate: door.Translated, read: func(r *request, v value) { r.Seed = new(v.integer()) }},
	{name: "stop", fate: door.Translated, read: (*request).readStop},
	{name: "user", fate: door.Translated, read: func(r *request, v value) { r.User = v.text() }, unset: `null`},
	{name: "prompt_cache_key", fate: door.Translated, read: func(r *request, v value) { r.PromptCacheKey = v.text() }, unset: `null`},
	{name: "metadata", fate: door.Translated, read: func(_ *request, v value) { v.is('{', "an object") }, unset: `{}`, note: "kept with the response, not sent to the provider"},
	{name: "include", fate: door.Translated, read: (*request).readInclude, note: "encrypted reasoning is always included; logprobs are dropped; other values are passed"},

	{name: "service_tier", fate: door.Passed, read: isText, idle: []string{`"auto"`}, unset: `"default"`},
	{name: "safety_identifier", fate: door.Passed, read: isText, unset: `null`},
	{name: "truncation", fate: door.Passed, read: isText, idle: []string{`"disabled"`}, unset: `"disabled"`},
	{name: "prompt_cache_retention", fate: door.Passed, read: isText},
	{name: "prompt_cache_options", fate: door.Passed},
	{name: "top_k", fate: door.Passed},
	{name: "min_p", fate: door.Passed},

	{name: "logprobs", fate: door.Dropped, idle: []string{`false`}, note: door.NoLogprobs},
	{name: "top_logprobs", fate: door.Dropped, idle: []string{`0`}, unset: `0`, note: door.NoLogprobs},
	{name: "stream_options", fate: door.Dropped, idle: []string{`{}`}, note: "a stream always has usage, and never padding"},
	{name: "client_metadata", fate: door.Dropped, note: "use metadata"},

	{name: "background", fate: door.Refused, idle: []string{`false`}, unset: `false`, note: "a response runs while its request is open; use stream for a long one"},
	{name: "conversation", fate: door.Refused, note: "it names state that the provider keeps; use previous_response_id"},
	{name: "prompt", fate: door.Refused, note: "a stored prompt can bring its own tools; send its text as instructions"},
	{name: "context_management", fate: door.Refused, idle: []string{`[]`}, note: "histories are not compacted; send a shorter input"},
	{name: "search_parameters", fate: door.Refused, note: "list a hosted tool such as web_search under tools"},
	{name: "messages", fate: door.Refused, note: "it belongs to Chat Completions; use input"},
	{name: "max_tokens", fate: door.Refused, note: "it belongs to Chat Completions; use max_output_tokens"},
	{name: "response_format", fate: door.Refused, note: "it belongs to Chat Completions; use text.format"},
}

func isText(_ *request, v value) { v.is('"', "a string") }

func (f *field) ignores(v value) bool {
	return v.absent() || slices.ContainsFunc(f.idle, func(idle string) bool { return idle == string(v.raw) })
}

var fieldNames = sync.OnceValue(func() []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
})
