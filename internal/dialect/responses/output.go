package responses

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// outputItem is an item of a reply, split into its members.
type outputItem struct {
	raw jsontext.Value
	rawjson.Object
}

func parseItem(raw jsontext.Value) outputItem { return outputItem{raw, rawjson.Split(raw)} }

func (o outputItem) kind() convo.Kind {
	switch o.Text("type") {
	case "message":
		return convo.Message
	case "reasoning":
		return convo.Reasoning
	case "function_call":
		return convo.FunctionCall
	}
	return convo.Opaque
}

// report adds the item to reply. No provider is ever given an MCP server, so
// what claims to come from one is dropped, lest it pass for the gateway's own.
func (o outputItem) report(reply *dialect.Reply) {
	item := convo.Item{Kind: o.kind(), Raw: o.raw}
	switch item.Kind {
	case convo.Message:
		item.Parts = parts(o.Get("content"))
	case convo.Reasoning:
		if item.Parts = parts(o.Get("summary")); item.Parts == nil {
			item.Parts = parts(o.Get("content"))
		}
	case convo.FunctionCall:
		item.Call = &convo.Call{ID: o.Text("call_id"), Name: o.Text("name"), Arguments: dialect.CallArguments(o.Get("arguments"))}
		if o.Text("status") == "incomplete" {
			item.Call.Status = convo.Running
		}
	default:
		if itemType := o.Text("type"); itemType == "" || strings.HasPrefix(itemType, "mcp") {
			return
		}
	}
	reply.Item(item)
}

func parts(content jsontext.Value) []convo.Part {
	if content.Kind() == '"' {
		return []convo.Part{{Kind: convo.Text, Text: rawjson.Unquote(content)}}
	}
	var parts []convo.Part
	for _, raw := range rawjson.Elements(content) {
		switch p := parseItem(raw); {
		case p.Text("type") == "refusal":
			parts = append(parts, convo.Part{Kind: convo.Refusal, Text: p.Text("refusal")})
		case p.Get("text") != nil:
			part := convo.Part{Kind: convo.Text, Text: p.Text("text")}
			if annotations := p.Get("annotations"); annotations.Kind() == '[' && len(annotations) > len("[]") {
				part.Annotations = annotations
			}
			parts = append(parts, part)
		}
	}
	return parts
}
