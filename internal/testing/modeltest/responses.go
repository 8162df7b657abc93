package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
)

type responses struct{}

func (responses) name() convo.Dialect { return convo.Responses }

type responsesItem struct {
	Type      string         `json:"type"`
	Role      string         `json:"role"`
	Content   content        `json:"content"`
	Output    content        `json:"output"`
	CallID    string         `json:"call_id"`
	Name      string         `json:"name"`
	Arguments string         `json:"arguments"`
	Encrypted string         `json:"encrypted_content"`
	Summary   jsontext.Value `json:"summary"`
}

func (d responses) read(r *Request) error {
	var body struct {
		Model        string          `json:"model"`
		Stream       bool            `json:"stream"`
		Store        *bool           `json:"store"`
		Instructions string          `json:"instructions"`
		Choice       jsontext.Value  `json:"tool_choice"`
		Input        []responsesItem `json:"input"`
		Tools        []struct {
			Type        string         `json:"type"`
			Name        string         `json:"name"`
			Description string         `json:"description"`
			Parameters  jsontext.Value `json:"parameters"`
		} `json:"tools"`
	}
	if err := json.Unmarshal([]byte(r.Body), &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.Choice, r.System = body.Model, body.Stream, choiceOf(body.Choice), body.Instructions
	if body.Store == nil || *body.Store {
		return errors.New("store is not false")
	}
	for _, t := range body.Tools {
		switch t.Type {
		case "function":
			r.Tools = append(r.Tools, Tool{t.Name, t.Description, string(t.Parameters)})
		case "mcp":
			return errors.New("an mcp entry reached the provider")
		default:
			r.Hosted = append(r.Hosted, t.Type)
		}
	}
	for _, item := range body.Input {
		if err := d.readItem(r, item); err != nil {
			return err
		}
	}
	return nil
}

func (responses) readItem(r *Request, item responsesItem) error {
	step := Step{Kind: item.Type, CallID: item.CallID}
	switch item.Type {
	case "", "message":
		if item.Role == "system" || item.Role == "developer" {
			r.addSystem(item.Content.text)
			return nil
		}
		step = item.Content.step(item.Role)
	case "reasoning":
		if step.Text = cmp.Or(item.Encrypted, item.Content.text); step.Text == "" || item.Summary == nil {
			return errors.New("reasoning that is not stored needs its content and a summary")
		}
	case "function_call":
		step.Kind, step.Name, step.Text = "call", item.Name, item.Arguments
	case "function_call_output":
		step.Kind, step.Text, step.Media = "result", item.Output.text, item.Output.media
	default:
		if strings.HasPrefix(item.Type, "mcp") || item.Type == "item_reference" {
			return fmt.Errorf("an item of type %s reached the provider", item.Type)
		}
	}
	r.Steps = append(r.Steps, step)
	return nil
}

func (responses) output(r *Request, t Turn) []obj {
	var items []obj
	if t.Reasoning != "" {
		item := obj{"type": "reasoning", "id": fmt.Sprint("rs_", r.Number), "summary": []obj{{"type": "summary_text", "text": t.Reasoning}}}
		if strings.Contains(r.Field("include"), "reasoning.encrypted_content") {
			item["encrypted_content"] = t.seal()
		}
		items = append(items, item)
	}
	if t.Text != "" {
		items = append(items, obj{
			"type": "message", "id": fmt.Sprint("msg_", r.Number), "role": "assistant", "status": "completed",
			"content": []obj{{"type": "output_text", "text": t.Text, "annotations": []obj{}}},
		})
	}
	for i, call := range t.Calls {
		items = append(items, obj{
			"type": "function_call", "id": fmt.Sprintf("fc_%d_%d", r.Number, i+1), "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	if t.Truncated && len(items) > 0 {
		items[len(items)-1]["status"] = "incomplete"
	}
	return items
}

func (d responses) whole(r *Request, t Turn) obj {
	u := t.Usage
	response := obj{
		"id": fmt.Sprint("resp_", r.Number), "object": "response", "model": r.Model, "status": "completed",
		"output": d.output(r, t), "error": nil, "incomplete_details": nil,
		"usage": obj{
			"input_tokens": u.Input, "output_tokens": u.Output, "total_tokens": u.Input + u.Output, "cost_in_usd_ticks": u.CostTicks,
			"input_tokens_details":  obj{"cached_tokens": u.Cached, "cache_write_tokens": u.CacheWrite},
			"output_tokens_details": obj{"reasoning_tokens": u.Reasoning},
		},
	}
	if t.Truncated {
		response["status"], response["incomplete_details"] = "incomplete", obj{"reason": "max_output_tokens"}
	}
	return response
}

func (d responses) stream(r *Request, t Turn, send sender) func() {
	send(obj{"type": "response.created", "response": obj{"id": fmt.Sprint("resp_", r.Number), "status": "in_progress", "output": []obj{}}})
	for i, item := range d.output(r, t) {
		added := maps.Clone(item)
		added["status"] = "in_progress"
		var event, text string
		switch item["type"] {
		case "reasoning":
			event, text, added["summary"] = "reasoning_summary_text", t.Reasoning, []obj{}
		case "message":
			event, text, added["content"] = "output_text", t.Text, []obj{}
		default:
			event, text, added["arguments"] = "function_call_arguments", fmt.Sprint(item["arguments"]), ""
		}
		send(obj{"type": "response.output_item.added", "output_index": i, "item": added})
		for _, s := range halves(text) {
			send(obj{"type": "response." + event + ".delta", "output_index": i, "item_id": item["id"], "delta": s})
		}
		send(obj{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	return func() {
		response := d.whole(r, t)
		send(obj{"type": fmt.Sprint("response.", response["status"]), "response": response})
	}
}

func (responses) failure(message string) obj {
	return obj{"type": "error", "error": obj{"code": "server_error", "message": message}}
}
