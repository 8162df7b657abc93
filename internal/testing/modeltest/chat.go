package modeltest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
)

type chat struct{}

func (chat) name() convo.Dialect { return convo.Chat }

type chatFunction struct {
	ID       string `json:"id"`
	Function struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
		Arguments   string         `json:"arguments"`
	} `json:"function"`
}

func (chat) read(r *Request) error {
	var body struct {
		Model    string         `json:"model"`
		Stream   bool           `json:"stream"`
		Choice   jsontext.Value `json:"tool_choice"`
		Tools    []chatFunction `json:"tools"`
		Messages []struct {
			Role             string         `json:"role"`
			Content          content        `json:"content"`
			Reasoning        string         `json:"reasoning"`
			ReasoningContent string         `json:"reasoning_content"`
			Calls            []chatFunction `json:"tool_calls"`
			CallID           string         `json:"tool_call_id"`
		} `json:"messages"`
	}
	if err := json.Unmarshal([]byte(r.Body), &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.Choice = body.Model, body.Stream, choiceOf(body.Choice)
	for _, t := range body.Tools {
		r.Tools = append(r.Tools, Tool{t.Function.Name, t.Function.Description, string(t.Function.Parameters)})
	}
	for i, m := range body.Messages {
		switch m.Role {
		case "system":
			if i > 0 {
				return errors.New("a system message may stand only at the start")
			}
			r.addSystem(m.Content.text)
		case "user":
			r.Steps = append(r.Steps, m.Content.step("user"))
		case "tool":
			if m.Content.media != nil {
				return errors.New("a tool message may hold only text")
			}
			r.Steps = append(r.Steps, Step{Kind: "result", CallID: m.CallID, Text: m.Content.text})
		case "assistant":
			if text := cmp.Or(m.ReasoningContent, m.Reasoning); text != "" {
				r.Steps = append(r.Steps, Step{Kind: "reasoning", Text: text})
			}
			if m.Content.text != "" {
				r.Steps = append(r.Steps, m.Content.step("assistant"))
			}
			for _, c := range m.Calls {
				r.Steps = append(r.Steps, Step{Kind: "call", CallID: c.ID, Name: c.Function.Name, Text: c.Function.Arguments})
			}
		default:
			return fmt.Errorf("unknown role %q", m.Role)
		}
	}
	return nil
}

func (c chat) whole(r *Request, t Turn) obj {
	message := obj{"role": "assistant", "content": nil}
	if t.Text != "" {
		message["content"] = t.Text
	}
	if t.Reasoning != "" {
		message["reasoning_content"] = t.Reasoning
	}
	var calls []obj
	for _, call := range t.Calls {
		calls = append(calls, obj{"id": call.ID, "type": "function", "function": obj{"name": call.Name, "arguments": call.Arguments}})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return obj{
		"id": fmt.Sprint("chatcmpl-", r.Number), "object": "chat.completion", "model": r.Model, "usage": c.usage(t.Usage),
		"choices": []obj{{"index": 0, "message": message, "finish_reason": c.finish(t)}},
	}
}

func (c chat) stream(r *Request, t Turn, send sender) func() {
	chunk := func(choices []obj, usage any) {
		send(obj{"id": fmt.Sprint("chatcmpl-", r.Number), "object": "chat.completion.chunk", "model": r.Model, "choices": choices, "usage": usage})
	}
	delta := func(d obj) { chunk([]obj{{"index": 0, "delta": d, "finish_reason": nil}}, nil) }
	delta(obj{"role": "assistant", "content": ""})
	for _, s := range halves(t.Reasoning) {
		delta(obj{"reasoning_content": s})
	}
	for _, s := range halves(t.Text) {
		delta(obj{"content": s})
	}
	for i, call := range t.Calls {
		delta(obj{"tool_calls": []obj{{"index": i, "id": call.ID, "type": "function", "function": obj{"name": call.Name, "arguments": ""}}}})
		for _, s := range halves(call.Arguments) {
			delta(obj{"tool_calls": []obj{{"index": i, "function": obj{"arguments": s}}}})
		}
	}
	return func() {
		chunk([]obj{{"index": 0, "delta": obj{}, "finish_reason": c.finish(t)}}, nil)
		chunk(nil, c.usage(t.Usage))
		send("[DONE]")
	}
}

func (chat) finish(t Turn) string {
	switch {
	case t.Truncated:
		return "length"
	case len(t.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func (chat) usage(u convo.Usage) obj {
	return obj{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details":     obj{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
		"completion_tokens_details": obj{"reasoning_tokens": u.Reasoning},
	}
}

func (chat) failure(message string) obj {
	return obj{"error": obj{"type": "server_error", "message": message}}
}
