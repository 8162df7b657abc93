package backend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/responses"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/text"
)

// setting is one that a provider may lack, under its name in a Responses request.
type setting struct {
	name  string
	clear func(*convo.Settings) (wasSet bool)
}

func settings() []setting {
	return []setting{
		{"temperature", func(s *convo.Settings) bool { return take(&s.Temperature) }},
		{"top_p", func(s *convo.Settings) bool { return take(&s.TopP) }},
		{"frequency_penalty", func(s *convo.Settings) bool { return take(&s.FrequencyPenalty) }},
		{"presence_penalty", func(s *convo.Settings) bool { return take(&s.PresencePenalty) }},
		{"seed", func(s *convo.Settings) bool { return take(&s.Seed) }},
		{"stop", func(s *convo.Settings) bool {
			wasSet := len(s.Stop) > 0
			s.Stop = nil
			return wasSet
		}},
		{"parallel_tool_calls", func(s *convo.Settings) bool {
			serial := s.ParallelCalls != nil && !*s.ParallelCalls // true is what happens anyway
			s.ParallelCalls = nil
			return serial
		}},
		{"reasoning.effort", func(s *convo.Settings) bool { return take(&s.ReasoningEffort) }},
		{"reasoning.summary", func(s *convo.Settings) bool { return take(&s.ReasoningSummary) }},
		{"text.verbosity", func(s *convo.Settings) bool { return take(&s.Verbosity) }},
		{"user", func(s *convo.Settings) bool { return take(&s.User) }},
		{"prompt_cache_key", func(s *convo.Settings) bool { return take(&s.PromptCacheKey) }},
	}
}

func take[T comparable](field *T) (wasSet bool) {
	var zero T
	wasSet, *field = *field != zero, zero
	return wasSet
}

// Vet says, before anything runs, which parts of req the provider will not get.
// It returns a [fault.Invalid] if req cannot be served at all.
func (b *Backend) Vet(req *convo.Request) (warnings []string, err error) {
	if err := b.refuse(req); err != nil {
		return nil, err
	}
	if err := b.refuseMedia(req.Items); err != nil {
		return nil, err
	}
	warn := func(field, format string, args ...any) {
		warnings = append(warnings, field+": "+b.quirks.Name+" "+fmt.Sprintf(format, args...))
	}
	given := req.Settings
	for _, s := range b.dropped {
		if s.clear(&given) {
			warn(s.name, "does not take it, so it was left out")
		}
	}
	if b.quirks.Dialect != convo.Responses {
		for _, m := range req.Extra {
			warn(text.Line(m.Name, 64), "does not take it, so it was left out")
		}
	}
	if req.Choice.Mode == convo.Required && b.quirks.ToolChoice == "ignored" {
		warn("tool_choice", "cannot be made to call a tool")
	}
	if req.Format != nil && req.Format.Schema == nil && b.quirks.Dialect == convo.Messages {
		warn("text.format", "enforces JSON only with a schema, so the model was merely asked for it")
	}
	if limit := b.quirks.WarnToolBytes; limit > 0 {
		if size := toolBytes(req.Functions); size > limit {
			warn("tools", "may fail on or cut off definitions over %d bytes, and these take %d; narrow them with allowed_tools", limit, size)
		}
	}
	return warnings, nil
}

func toolBytes(functions []convo.Function) (size int) {
	for _, f := range functions {
		size += len(f.Name) + len(f.Description) + len(f.Parameters)
	}
	return size
}

// refuse holds the checks that keep a provider from getting round the gate. Turn
// repeats them, so that they do not depend on a call to Vet.
func (b *Backend) refuse(req *convo.Request) error {
	if n, limit := len(req.Functions)+len(req.Hosted), b.quirks.MaxTools; limit > 0 && n > limit {
		return fault.Field("tools", "%d tools are offered and %s takes at most %d; narrow them with allowed_tools", n, b.quirks.Name, limit)
	}
	for _, h := range req.Hosted {
		name := text.Line(h.Type, 64)
		switch {
		case strings.HasPrefix(strings.ToLower(h.Type), "mcp") || h.Type == "" || dialect.Replayed(h.Raw).Text("type") != h.Type:
			return fault.Field("tools", "this %q entry is never passed to a provider", name)
		case b.quirks.Dialect != convo.Responses:
			return fault.Field("tools", "%q is run by the provider, and %s has no such tools; remove it, or use an xai or openai model", name, b.quirks.Name)
		case !slices.Contains(b.hosted, h.Type):
			return fault.Field("tools", "%q is run by the provider and is not enabled; the operator can add it to this model's hosted_tools in tamis.yaml", name)
		}
	}
	for _, m := range req.Extra {
		if responses.Reserved(m.Name) {
			return fault.Field(text.Line(m.Name, 64), "is never passed to a provider; remove it")
		}
	}
	return nil
}

func (b *Backend) refuseMedia(items []convo.Item) error {
	for i := range items {
		item := &items[i]
		for _, p := range item.Parts {
			if item.Kind != convo.Message || !dialect.IsMedia(p) {
				continue
			}
			_, _, inline := dialect.Inline(p.URL)
			switch {
			case !convo.IsMediaURL(p.URL) || !inline && strings.HasPrefix(p.URL, "data:"):
				return fault.Field("input", "an image or a file needs an http(s) URL or a base64 data: URL")
			case item.Role != convo.User:
				return fault.Field("input", "only a user message may hold an image or a file")
			case b.readsAsText(p):
			case !slices.Contains(b.quirks.InputMedia, string(p.Kind)):
				return fault.Field("input", "%s takes no %s input; send text instead, or set the input_media quirk if this model does", b.quirks.Name, p.Kind)
			case p.Kind == convo.File && !inline && b.quirks.Dialect == convo.Chat:
				return fault.Field("input", "%s cannot fetch a file; send its content as file_data", b.quirks.Name)
			}
		}
	}
	return nil
}
