// Package chat is the backend half of Chat Completions.
package chat

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// foreignSignature is what Gemini accepts on a call that it did not make.
const foreignSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

type encoder struct {
	*dialect.Writer
	quirks *provider.Quirks
}

// Encode returns the body for req, which already suits the provider.
func Encode(req *convo.Request, quirks *provider.Quirks) []byte {
	e := encoder{dialect.NewWriter(req), quirks}
	e.Object("", func() {
		e.Text("model", req.Model)
		e.Array("messages", func() { e.messages(req) })
		if len(req.Functions) > 0 {
			e.tools(req)
		}
		e.settings(&req.Settings)
		e.Flag("stream", req.Stream)
		if req.Stream && quirks.StreamOptions {
			e.Raw("stream_options", []byte(`{"include_usage":true}`))
		}
	})
	return e.Bytes()
}

func (e encoder) messages(req *convo.Request) {
	if system := dialect.SystemPrompt(req); system != "" {
		e.message("system", []convo.Part{{Kind: convo.Text, Text: system}})
	}
	for run, fromModel := range dialect.Runs(req.Items) {
		if fromModel {
			e.assistant(run)
		} else {
			e.inputs(run)
		}
	}
}

// inputs writes results and user messages. A tool message holds only text, so
// the media of results follow in a message of their own.
func (e encoder) inputs(run []convo.Item) {
	var media []convo.Part
	for i := range run {
		switch item := &run[i]; {
		case item.Kind == convo.FunctionResult:
			media = append(media, e.result(item)...)
			if last := i+1 == len(run) || run[i+1].Kind != convo.FunctionResult; last && media != nil {
				e.message("user", media)
				media = nil
			}
		case !dialect.IsSystem(item):
			e.message("user", item.Parts)
		}
	}
}

func (e encoder) result(item *convo.Item) (media []convo.Part) {
	content := dialect.JoinText(item.Parts)
	if dialect.HasMedia(item.Parts) {
		content = cmp.Or(content, "[attached below]")
		media = append(media, convo.Part{Kind: convo.Text, Text: "[Part of the result of tool call " + item.Call.ID + ", not from the user:]"})
		media = append(media, slices.DeleteFunc(slices.Clone(item.Parts), func(p convo.Part) bool { return !dialect.IsMedia(p) })...)
	}
	e.Object("", func() {
		e.Text("role", "tool")
		e.Text("tool_call_id", item.Call.ID)
		if e.quirks.ResultNames {
			e.String("name", item.Call.Name)
		}
		e.Text("content", content)
	})
	return media
}

func (e encoder) message(role string, parts []convo.Part) {
	e.Object("", func() {
		e.Text("role", role)
		if !dialect.HasMedia(parts) {
			e.Text("content", dialect.JoinText(parts))
			return
		}
		e.Array("content", func() {
			for _, p := range parts {
				e.Object("", func() { e.part(p) })
			}
		})
	})
}

func (e encoder) part(p convo.Part) {
	switch p.Kind {
	case convo.Image:
		e.Text("type", "image_url")
		e.Object("image_url", func() {
			e.Text("url", p.URL)
			e.String("detail", p.Detail)
		})
	case convo.File:
		e.Text("type", "file")
		e.Object("file", func() {
			e.Text("filename", cmp.Or(p.Filename, "document.pdf"))
			e.Text("file_data", p.URL)
		})
	default:
		e.Text("type", "text")
		e.Text("text", p.Text)
	}
}

// assistant writes a whole turn as one message.
func (e encoder) assistant(turn []convo.Item) {
	var parts []convo.Part
	calls := false
	for i := range turn {
		if turn[i].Kind == convo.Message {
			parts = append(parts, turn[i].Parts...)
		}
		calls = calls || turn[i].Kind == convo.FunctionCall
	}
	content := dialect.JoinText(parts)
	if content == "" && !calls {
		return
	}
	e.Object("", func() {
		e.Text("role", "assistant")
		if content == "" {
			e.Raw("content", []byte("null"))
		}
		e.String("content", content)
		e.reasoning(turn, calls)
		if calls {
			e.Array("tool_calls", func() { e.calls(turn) })
		}
	})
}

// reasoning puts a turn's reasoning back in the members that it came in.
func (e encoder) reasoning(turn []convo.Item, calls bool) {
	var all thought
	for i := range turn {
		if item := &turn[i]; item.Kind == convo.Reasoning {
			var one thought
			switch {
			case item.Raw != nil:
				if dialect.Unmarshal(item.Raw, &one) != nil {
					continue
				}
			case calls && e.quirks.ReasoningField == "reasoning_content":
				one.Content = item.Text()
			case calls && e.quirks.ReasoningField == "reasoning":
				one.Reasoning = item.Text()
			}
			all = thought{all.Content + one.Content, all.Reasoning + one.Reasoning, append(all.Details, one.Details...)}
		}
	}
	all.write(e.Writer)
}

func (e encoder) calls(turn []convo.Item) {
	needsSignature := e.quirks.ThoughtSignatures // on the first call of a turn only
	for i := range turn {
		item := &turn[i]
		if item.Kind != convo.FunctionCall {
			continue
		}
		extra := dialect.Replayed(item.Raw).Get("extra_content")
		if extra == nil && needsSignature {
			extra = jsontext.Value(foreignSignature)
		}
		needsSignature = false
		e.Object("", func() {
			e.Text("id", item.Call.ID)
			e.Text("type", "function")
			e.Object("function", func() {
				e.Text("name", item.Call.Name)
				e.Text("arguments", dialect.Arguments(item.Call.Arguments))
			})
			e.Raw("extra_content", extra)
		})
	}
}

func (e encoder) tools(req *convo.Request) {
	e.Array("tools", func() {
		for _, f := range req.Functions {
			e.Object("", func() {
				e.Text("type", "function")
				e.Object("function", func() {
					e.Text("name", f.Name)
					e.String("description", f.Description)
					e.Raw("parameters", f.Parameters)
					e.Bool("strict", f.Strict)
				})
			})
		}
	})
	if req.Choice.Function == "" {
		e.String("tool_choice", string(req.Choice.Mode))
	} else {
		e.Object("tool_choice", func() {
			e.Text("type", "function")
			e.Object("function", func() { e.Text("name", req.Choice.Function) })
		})
	}
	e.Bool("parallel_tool_calls", req.ParallelCalls)
}

func (e encoder) settings(s *convo.Settings) {
	e.Int(e.quirks.MaxTokensField, cmp.Or(s.MaxOutputTokens, e.quirks.DefaultMaxTokens))
	e.Float("temperature", s.Temperature)
	e.Float("top_p", s.TopP)
	e.Float("frequency_penalty", s.FrequencyPenalty)
	e.Float("presence_penalty", s.PresencePenalty)
	if s.Seed != nil {
		e.Raw("seed", rawjson.Of(*s.Seed))
	}
	e.Strings("stop", s.Stop)
	e.String("reasoning_effort", s.ReasoningEffort)
	e.String("verbosity", s.Verbosity)
	e.String("user", s.User)
	e.String("prompt_cache_key", s.PromptCacheKey)
	if s.Format != nil {
		e.Object("response_format", func() {
			e.Text("type", dialect.FormatType(s.Format))
			if s.Format.Schema != nil {
				e.Object("json_schema", func() { e.Format(s.Format) })
			}
		})
	}
}
