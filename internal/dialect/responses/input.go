package responses

import (
	"cmp"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func (e encoder) input(items []convo.Item) {
	for run, fromModel := range dialect.Runs(items) {
		if fromModel {
			e.turn(dialect.Concluded(run))
			continue
		}
		for i := range run {
			e.Object("", func() {
				if item := &run[i]; item.Kind == convo.FunctionResult {
					e.Text("type", "function_call_output")
					e.Text("call_id", item.Call.ID)
					e.content("output", item.Parts)
				} else {
					e.Text("role", string(item.Role))
					e.content("content", item.Parts)
				}
			})
		}
	}
}

func (e encoder) content(name string, parts []convo.Part) {
	if !dialect.HasMedia(parts) {
		e.Text(name, dialect.JoinText(parts))
		return
	}
	e.Array(name, func() {
		for _, p := range parts {
			e.Object("", func() { e.inputPart(p) })
		}
	})
}

func (e encoder) inputPart(p convo.Part) {
	switch {
	case p.Kind == convo.Image:
		e.Text("type", "input_image")
		e.Text("image_url", p.URL)
		e.Text("detail", cmp.Or(p.Detail, "auto"))
	case p.Kind == convo.File && strings.HasPrefix(p.URL, "data:"):
		e.Text("type", "input_file")
		e.Text("filename", cmp.Or(p.Filename, "document.pdf"))
		e.Text("file_data", p.URL)
	case p.Kind == convo.File:
		e.Text("type", "input_file")
		e.Text("file_url", p.URL)
	default:
		e.Text("type", "input_text")
		e.Text("text", p.Text)
	}
}

// turn writes what the model said and did. An id ties a message or a call to the
// reasoning before it, and is refused without that reasoning.
func (e encoder) turn(items []convo.Item) {
	reasoned := false
	for i := range items {
		item := &items[i]
		raw := dialect.Replayed(item.Raw)
		switch item.Kind {
		case convo.Reasoning:
			// With store off, a provider can restore nothing from an id alone. Only
			// one that writes its reasoning in the clear takes it back that way.
			switch {
			case raw.Text("type") != "reasoning":
			case raw.Text("encrypted_content") != "":
				e.Raw("", item.Raw)
				reasoned = true
			case item.Origin.Provider != "" && len(rawjson.Elements(raw.Get("content"))) > 0:
				e.Raw("", raw.Without("id").Encode())
			}
		case convo.Opaque:
			if isHostedStep(raw) {
				e.Raw("", item.Raw)
			}
		case convo.FunctionCall:
			e.Object("", func() {
				e.carry(raw, "function_call", reasoned)
				e.Text("call_id", item.Call.ID)
				e.Text("name", item.Call.Name)
				e.Text("arguments", dialect.Arguments(item.Call.Arguments))
			})
		default:
			e.Object("", func() {
				e.carry(raw, "message", reasoned)
				e.Text("role", "assistant")
				e.Array("content", func() { e.outputParts(item.Parts) })
			})
		}
	}
}

// carry writes an item's type, and those members of raw that the gateway does not own.
func (e encoder) carry(raw rawjson.Object, itemType string, withID bool) {
	e.Text("type", itemType)
	if raw.Text("type") != itemType {
		return
	}
	for _, m := range raw {
		switch m.Name {
		case "", "type", "role", "content", "call_id", "name", "arguments", "tools":
		case "id", "status":
			if withID {
				e.Raw(m.Name, m.Value)
			}
		default:
			e.Raw(m.Name, m.Value)
		}
	}
}

func (e encoder) outputParts(parts []convo.Part) {
	for _, p := range parts {
		e.Object("", func() {
			if p.Kind == convo.Refusal {
				e.Text("type", "refusal")
				e.Text("refusal", p.Text)
				return
			}
			e.Text("type", "output_text")
			e.Text("text", p.Text)
			if p.Annotations.Kind() != '[' {
				p.Annotations = []byte("[]")
			}
			e.Raw("annotations", p.Annotations)
		})
	}
}

// isHostedStep reports whether an item only records something that the provider
// did. The list is closed, since other items can bring tools or stored history.
func isHostedStep(item rawjson.Object) bool {
	if item.Get("tools") != nil {
		return false
	}
	switch item.Text("type") {
	case "web_search_call", "x_search_call", "file_search_call", "code_interpreter_call", "image_generation_call":
		return true
	case "custom_tool_call": // how xAI reports the steps of x_search
		return strings.HasPrefix(item.Text("name"), "x_")
	}
	return false
}
