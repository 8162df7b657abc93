package modeltest

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

type messages struct{}

func (messages) name() convo.Dialect { return convo.Messages }

func (d messages) read(r *Request) error {
	var body struct {
		Model     string         `json:"model"`
		Stream    bool           `json:"stream"`
		MaxTokens int            `json:"max_tokens"`
		System    content        `json:"system"`
		Choice    jsontext.Value `json:"tool_choice"`
		Tools     []struct {
			Name        string         `json:"name"`
			Description string         `json:"description"`
			Schema      jsontext.Value `json:"input_schema"`
		} `json:"tools"`
		Messages []struct {
			Role    string           `json:"role"`
			Content []jsontext.Value `json:"content"`
		} `json:"messages"`
	}
	if err := json.Unmarshal([]byte(r.Body), &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.Choice, r.System = body.Model, body.Stream, choiceOf(body.Choice), body.System.text
	if body.MaxTokens < 1 || r.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and the anthropic-version header are required")
	}
	for _, t := range body.Tools {
		schema, _ := rawjson.ParseObject(t.Schema)
		if schema.Text("type") != "object" || schema.Get("anyOf") != nil || schema.Get("oneOf") != nil || schema.Get("allOf") != nil {
			return fmt.Errorf("the input_schema of %q is not a plain object", t.Name)
		}
		r.Tools = append(r.Tools, Tool{t.Name, t.Description, string(t.Schema)})
	}
	for _, m := range body.Messages {
		if m.Role != "user" && m.Role != "assistant" || len(m.Content) == 0 {
			return fmt.Errorf("a message of role %q is empty or not allowed", m.Role)
		}
		for _, raw := range m.Content {
			step, err := d.readBlock(m.Role, raw)
			if err != nil {
				return err
			}
			if last := len(r.Steps) - 1; step.Media != nil && step.Kind == "user" && last >= 0 && r.Steps[last].Kind == "user" {
				r.Steps[last].Media = append(r.Steps[last].Media, step.Media...)
			} else {
				r.Steps = append(r.Steps, step)
			}
		}
	}
	return nil
}

func (messages) readBlock(role string, raw jsontext.Value) (Step, error) {
	block, err := rawjson.ParseObject(raw)
	if err != nil {
		return Step{}, err
	}
	var c content
	switch block.Text("type") {
	case "thinking", "redacted_thinking":
		seal := block.Text("signature") + block.Text("data")
		if text, ours := strings.CutPrefix(seal, "sealed:"); seal == "" || ours && text != block.Text("thinking") {
			err = errors.New("a thinking block does not match its signature")
		}
		return Step{Kind: "reasoning", Text: seal}, err
	case "tool_use":
		if !validName().MatchString(block.Text("id")) {
			err = fmt.Errorf("the id %q is invalid", block.Text("id"))
		}
		return Step{Kind: "call", CallID: block.Text("id"), Name: block.Text("name"), Text: string(block.Get("input"))}, err
	case "tool_result":
		if block.Get("content") != nil {
			err = c.UnmarshalJSON(block.Get("content"))
		}
		return Step{Kind: "result", CallID: block.Text("tool_use_id"), Text: c.text, Media: c.media, IsError: rawjson.IsTrue(block.Get("is_error"))}, err
	}
	if err = c.UnmarshalJSON(rawjson.Array([]jsontext.Value{raw})); c.media == nil && strings.TrimSpace(c.text) == "" {
		err = fmt.Errorf("the block %s is blank or unknown", raw)
	}
	return c.step(role), err
}

func (messages) blocks(t Turn) []obj {
	var blocks []obj
	if t.Reasoning != "" {
		blocks = append(blocks, obj{"type": "thinking", "thinking": t.Reasoning, "signature": t.seal()})
	}
	if t.Text != "" {
		blocks = append(blocks, obj{"type": "text", "text": t.Text})
	}
	for _, call := range t.Calls {
		var input any = call.Arguments // a whole reply has no other way to be malformed
		if v := jsontext.Value(call.Arguments); v.IsValid() {
			input = v
		}
		blocks = append(blocks, obj{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	return blocks
}

func (d messages) whole(r *Request, t Turn) obj {
	stop := "end_turn"
	if t.Truncated {
		stop = "max_tokens"
	} else if len(t.Calls) > 0 {
		stop = "tool_use"
	}
	u := t.Usage
	return obj{
		"id": fmt.Sprint("msg_", r.Number), "type": "message", "role": "assistant", "model": r.Model,
		"content": d.blocks(t), "stop_reason": stop,
		"usage": obj{
			"input_tokens": u.Input - u.Cached - u.CacheWrite, "cache_read_input_tokens": u.Cached, "cache_creation_input_tokens": u.CacheWrite,
			"output_tokens": u.Output, "output_tokens_details": obj{"thinking_tokens": u.Reasoning},
		},
	}
}

func (d messages) stream(r *Request, t Turn, send sender) func() {
	start := d.whole(r, Turn{Usage: convo.Usage{Input: t.Usage.Input, Cached: t.Usage.Cached, CacheWrite: t.Usage.CacheWrite}})
	start["stop_reason"] = nil
	send(obj{"type": "message_start", "message": start})
	send(obj{"type": "ping"})
	blocks := d.blocks(t)
	for i, block := range blocks {
		empty := maps.Clone(block)
		var kind, member, text string
		switch block["type"] {
		case "thinking":
			kind, member, text, empty["thinking"], empty["signature"] = "thinking_delta", "thinking", t.Reasoning, "", ""
		case "text":
			kind, member, text, empty["text"] = "text_delta", "text", t.Text, ""
		default:
			kind, member, text, empty["input"] = "input_json_delta", "partial_json", t.Calls[len(t.Calls)-len(blocks)+i].Arguments, obj{}
		}
		send(obj{"type": "content_block_start", "index": i, "content_block": empty})
		for _, s := range halves(text) {
			send(obj{"type": "content_block_delta", "index": i, "delta": obj{"type": kind, member: s}})
		}
		if seal, ok := block["signature"]; ok {
			send(obj{"type": "content_block_delta", "index": i, "delta": obj{"type": "signature_delta", "signature": seal}})
		}
		send(obj{"type": "content_block_stop", "index": i})
	}
	return func() {
		send(obj{
			"type": "message_delta", "delta": obj{"stop_reason": d.whole(r, t)["stop_reason"]},
			"usage": obj{"output_tokens": t.Usage.Output, "output_tokens_details": obj{"thinking_tokens": t.Usage.Reasoning}},
		})
		send(obj{"type": "message_stop"})
	}
}

func (messages) failure(message string) obj {
	return obj{"type": "error", "error": obj{"type": "api_error", "message": message}}
}
