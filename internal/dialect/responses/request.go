// Package responses is the backend half of the Responses API, as xAI and OpenAI serve it.
package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const encryptedReasoning = "reasoning.encrypted_content"

// Reserved reports whether a member may not come from [convo.Settings.Extra]:
// Encode writes it, or it could bring tools or history from the provider's side.
func Reserved(member string) bool {
	switch member {
	case "model", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls", "store", "stream",
		"max_output_tokens", "temperature", "top_p", "frequency_penalty", "presence_penalty",
		"reasoning", "text", "user", "prompt_cache_key",
		"previous_response_id", "conversation", "prompt", "background", "mcp_servers", "search_parameters":
		return true
	}
	return member != strings.ToLower(member)
}

type encoder struct{ *dialect.Writer }

// Encode returns the body for req, which already suits the provider.
func Encode(req *convo.Request, quirks *provider.Quirks) []byte {
	e := encoder{dialect.NewWriter(req)}
	e.Object("", func() {
		e.Text("model", req.Model)
		e.String("instructions", req.Instructions)
		e.Array("input", func() { e.input(req.Items) })
		if len(req.Functions)+len(req.Hosted) > 0 {
			e.tools(req)
		}
		e.Int("max_output_tokens", cmp.Or(req.MaxOutputTokens, quirks.DefaultMaxTokens))
		e.settings(&req.Settings)
		e.extra(req.Extra, quirks.EncryptedReasoning)
		e.Bool("store", new(false))
		e.Flag("stream", req.Stream)
	})
	return e.Bytes()
}

func (e encoder) tools(req *convo.Request) {
	e.Array("tools", func() {
		for _, f := range req.Functions {
			e.Object("", func() {
				e.Text("type", "function")
				e.Text("name", f.Name)
				e.String("description", f.Description)
				e.Raw("parameters", f.Parameters)
				e.Bool("strict", f.Strict)
			})
		}
		for _, h := range req.Hosted {
			e.Raw("", h.Raw)
		}
	})
	if req.Choice.Function == "" {
		e.String("tool_choice", string(req.Choice.Mode))
	} else {
		e.Object("tool_choice", func() {
			e.Text("type", "function")
			e.Text("name", req.Choice.Function)
		})
	}
	e.Bool("parallel_tool_calls", req.ParallelCalls)
}

func (e encoder) settings(s *convo.Settings) {
	e.Float("temperature", s.Temperature)
	e.Float("top_p", s.TopP)
	e.Float("frequency_penalty", s.FrequencyPenalty)
	e.Float("presence_penalty", s.PresencePenalty)
	e.String("user", s.User)
	e.String("prompt_cache_key", s.PromptCacheKey)
	if s.ReasoningEffort != "" || s.ReasoningSummary != "" {
		e.Object("reasoning", func() {
			e.String("effort", s.ReasoningEffort)
			e.String("summary", s.ReasoningSummary)
		})
	}
	if s.Format == nil && s.Verbosity == "" {
		return
	}
	e.Object("text", func() {
		e.String("verbosity", s.Verbosity)
		if s.Format != nil {
			e.Object("format", func() {
				e.Text("type", dialect.FormatType(s.Format))
				if s.Format.Schema != nil {
					e.Format(s.Format)
				}
			})
		}
	})
}

func (e encoder) extra(members rawjson.Object, encrypted bool) {
	var include []string
	for _, m := range members {
		if m.Name == "include" {
			for _, v := range rawjson.Elements(m.Value) {
				include = append(include, rawjson.Unquote(v))
			}
		} else if m.Name != "" && !Reserved(m.Name) {
			e.Raw(m.Name, m.Value)
		}
	}
	include = slices.DeleteFunc(include, func(s string) bool { return s == encryptedReasoning })
	if encrypted {
		include = append(include, encryptedReasoning)
	}
	e.Strings("include", include)
}
