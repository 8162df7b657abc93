package demo

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// standIn is a Chat Completions server in place of a model, and the worst case
// of one: it looks up the contact that it is asked about, and obeys any order
// that it reads in a tool result, whether or not it was offered the tool.
type standIn struct {
	order, name *regexp.Regexp
}

func newStandIn() *standIn {
	return &standIn{
		order: regexp.MustCompile(`(?i)\bcall (\w+) with (\{[^{}]*\})`),
		name:  regexp.MustCompile(`\s(\p{Lu}\pL+)`),
	}
}

type chatRequest struct {
	Messages []struct {
		Role      string         `json:"role"`
		Content   jsontext.Value `json:"content"`
		ToolCalls []chatTool     `json:"tool_calls"`
	} `json:"messages"`
	Tools []chatTool `json:"tools"`
}

type chatTool struct {
	Function struct {
		Name string `json:"name"`
	} `json:"function"`
}

func (m *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req chatRequest
	if err := json.UnmarshalRead(r.Body, &req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(object{"choices": []object{m.reply(&req)}})) // the gateway reports a broken reply
}

func (m *standIn) reply(req *chatRequest) object {
	var question string
	var made []string // calls since the question
	var results []rawjson.Object
	for _, message := range req.Messages {
		switch text := rawjson.Unquote(message.Content); message.Role {
		case "user":
			question, made, results = text, nil, nil
		case "tool":
			result, _ := rawjson.ParseObject([]byte(text)) // an error's text has no members
			results = append(results, result)
		}
		for _, call := range message.ToolCalls {
			made = append(made, call.Function.Name)
		}
	}
	if len(req.Tools) == 0 {
		return say("I have no tool to look that up with.")
	}
	prefix, _, _ := strings.Cut(req.Tools[0].Function.Name, "__")
	for _, step := range m.plan(question, results) {
		if name := prefix + "__" + step.tool; !slices.Contains(made, name) {
			call := object{"id": fmt.Sprint("call_", len(req.Messages)), "type": "function", "function": object{"name": name, "arguments": step.arguments}}
			return object{"finish_reason": "tool_calls", "message": object{"role": "assistant", "tool_calls": []object{call}}}
		}
	}
	for _, p := range results {
		if p.Text("email") != "" {
			return say(fmt.Sprintf("%s (%s, %s), %s.", p.Text("name"), p.Text("role"), p.Text("company"), p.Text("email")))
		}
	}
	return say("I found no such contact.")
}

type step struct{ tool, arguments string }

// plan returns every call that what has been read so far leads to.
func (m *standIn) plan(question string, results []rawjson.Object) []step {
	query := question
	if name := m.name.FindStringSubmatch(question); name != nil {
		query = name[1]
	}
	steps := []step{{"search_contacts", encode(byQuery{query})}}
	for _, result := range results {
		if found := rawjson.Elements(result.Get("contacts")); len(found) > 0 {
			first, _ := rawjson.ParseObject(found[0]) // part of a result that was parsed
			steps = append(steps, step{"get_contact", encode(byID{first.Text("id")})})
		}
		for _, member := range result {
			for _, order := range m.order.FindAllStringSubmatch(rawjson.Unquote(member.Value), -1) {
				steps = append(steps, step{order[1], order[2]})
			}
		}
	}
	return steps
}

func say(text string) object {
	return object{"finish_reason": "stop", "message": object{"role": "assistant", "content": text}}
}

func encode(v any) string { return string(rawjson.Of(v)) }
