// Package messages is the backend half of Anthropic's Messages API.
package messages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
)

// Version is the value of the anthropic-version header.
const Version = "2023-06-01"

// jsonOnly stands in for a format without a schema, which Messages lacks.
const jsonOnly = "Answer with one JSON object and nothing else: no other text and no code fence."

// leastBudget is the smallest budget_tokens that is accepted.
const leastBudget = 1024

type encoder struct{ *dialect.Writer }

// Encode returns the body for req, which already suits the provider.
func Encode(req *convo.Request, quirks *provider.Quirks) []byte {
	e := encoder{dialect.NewWriter(req)}
	system := dialect.SystemPrompt(req)
	if req.Format != nil && req.Format.Schema == nil {
		system = strings.TrimPrefix(system+"\n\n"+jsonOnly, "\n\n")
	}
	e.Object("", func() {
		e.Text("model", req.Model)
		e.String("system", system)
		e.Array("messages", func() { e.messages(req.Items) })
		if len(req.Functions) > 0 {
			e.tools(req)
			if quirks.CacheControl { // a turn with tools is likely to have a next one
				e.Raw("cache_control", []byte(`{"type":"ephemeral"}`))
			}
		}
		e.Float("temperature", req.Temperature)
		e.Float("top_p", req.TopP)
		e.Strings("stop_sequences", req.Stop)
		if req.User != "" {
			e.Object("metadata", func() { e.Text("user_id", req.User) })
		}
		if quirks.Thinking == "budget" {
			e.budgetThinking(req, quirks.DefaultMaxTokens)
		} else {
			e.adaptiveThinking(req, quirks.DefaultMaxTokens)
		}
		e.Flag("stream", req.Stream)
	})
	return e.Bytes()
}

func (e encoder) tools(req *convo.Request) {
	e.Array("tools", func() {
		for _, f := range req.Functions {
			e.Object("", func() {
				e.Text("name", f.Name)
				e.String("description", f.Description)
				e.Raw("input_schema", f.Parameters)
				e.Flag("strict", f.Strict != nil && *f.Strict)
			})
		}
	})
	serial := req.ParallelCalls != nil && !*req.ParallelCalls && req.Choice.Mode != convo.None
	if req.Choice.Mode == convo.Auto && !serial {
		return
	}
	e.Object("tool_choice", func() {
		switch {
		case req.Choice.Function != "":
			e.Text("type", "tool")
			e.Text("name", req.Choice.Function)
		case req.Choice.Mode == convo.Required:
			e.Text("type", "any")
		default:
			e.Text("type", cmp.Or(string(req.Choice.Mode), "auto"))
		}
		e.Flag("disable_parallel_tool_use", serial)
	})
}

// adaptiveThinking writes the output settings for a model that takes an effort.
// No model thinks in a turn whose choice of tool is forced.
func (e encoder) adaptiveThinking(req *convo.Request, defaultLimit int) {
	e.Int("max_tokens", cmp.Or(req.MaxOutputTokens, defaultLimit))
	effort := req.ReasoningEffort
	switch effort {
	case "none":
		e.Raw("thinking", []byte(`{"type":"disabled"}`))
		e.outputConfig(req.Format, "")
		return
	case "minimal":
		effort = "low"
	}
	if (effort != "" || req.ReasoningSummary != "") && req.Choice.Mode != convo.Required {
		e.Object("thinking", func() {
			e.Text("type", "adaptive")
			if req.ReasoningSummary != "" {
				e.Text("display", "summarized")
			}
		})
	}
	e.outputConfig(req.Format, effort)
}

// budgetThinking does so for an older model, which takes a number of tokens
// that counts towards max_tokens.
func (e encoder) budgetThinking(req *convo.Request, defaultLimit int) {
	budget := 0
	if level := slices.Index([]string{"minimal", "low", "medium", "high", "xhigh", "max"}, req.ReasoningEffort); level >= 0 {
		budget = leastBudget << level
	}
	if req.MaxOutputTokens > 0 {
		budget = min(budget, req.MaxOutputTokens/2)
	}
	if budget < leastBudget || req.Choice.Mode == convo.Required || midTurnWithoutThought(req.Items) {
		budget = 0
	}
	e.Int("max_tokens", cmp.Or(req.MaxOutputTokens, defaultLimit+budget))
	if budget > 0 {
		e.Object("thinking", func() {
			e.Text("type", "enabled")
			e.Int("budget_tokens", budget)
		})
	}
	e.outputConfig(req.Format, "")
}

// midTurnWithoutThought reports whether the model has called tools since the
// user last spoke, and did not think first. Thinking cannot be switched on then.
func midTurnWithoutThought(items []convo.Item) bool {
	called := false
	for _, item := range slices.Backward(items) {
		switch {
		case isThought(&item):
			return false
		case item.Kind == convo.Message && item.Role == convo.User:
			return called
		}
		called = called || item.Kind == convo.FunctionCall
	}
	return called
}

func (e encoder) outputConfig(format *convo.Format, effort string) {
	hasSchema := format != nil && format.Schema != nil
	if effort == "" && !hasSchema {
		return
	}
	e.Object("output_config", func() {
		e.String("effort", effort)
		if hasSchema {
			e.Object("format", func() {
				e.Text("type", "json_schema")
				e.Raw("schema", format.Schema)
			})
		}
	})
}
