package modeltest

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Request is what the model was sent: raw, and in a view that is the same for every dialect.
type Request struct {
	Number  int // from 1, in order of arrival
	Dialect convo.Dialect
	Header  http.Header
	Body    string

	Model  string
	Stream bool
	System string // instructions and system messages, a blank line apart
	Steps  []Step // the rest of the conversation
	Tools  []Tool
	Hosted []string // the types of the other tools
	// Choice is "" if none was sent, auto, none, required, or the name of a tool.
	Choice string
}

// Tool is a function that was offered.
type Tool struct {
	Name        string
	Description string
	Schema      string
}

// Step is one thing that was said or done.
type Step struct {
	// Kind is user, assistant, reasoning, call, result, or the type of an item
	// that only Responses has.
	Kind    string
	Text    string   // of a call, its arguments; of reasoning, its seal if it has one
	Media   []string // the URLs of images and files
	CallID  string   // of a call or a result
	Name    string   // of a call
	IsError bool     // of a result, in Messages
}

// Field returns a member of the body as JSON, or "".
func (r *Request) Field(name string) string {
	body, _ := rawjson.ParseObject([]byte(r.Body))
	return string(body.Get(name))
}

// ToolNames returns the names of the functions, in order.
func (r *Request) ToolNames() []string {
	var names []string
	for _, tool := range r.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Offered returns the tool of that name, or else the first whose name ends in
// two underscores and name, or else nil.
func (r *Request) Offered(name string) *Tool {
	i := slices.IndexFunc(r.Tools, func(t Tool) bool { return t.Name == name })
	if i < 0 {
		i = slices.IndexFunc(r.Tools, func(t Tool) bool { return strings.HasSuffix(t.Name, "__"+name) })
	}
	if i < 0 {
		return nil
	}
	return &r.Tools[i]
}

// Texts returns the Text of each step of one kind: Texts("result") is what the tools answered.
func (r *Request) Texts(kind string) []string {
	var texts []string
	for _, step := range r.Steps {
		if step.Kind == kind {
			texts = append(texts, step.Text)
		}
	}
	return texts
}

// Result returns the result of the call with that id, or the zero Step.
func (r *Request) Result(callID string) Step {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Kind == "result" && s.CallID == callID }); i >= 0 {
		return r.Steps[i]
	}
	return Step{}
}

// Kinds returns the kinds of the steps, a space apart, such as "user call result".
func (r *Request) Kinds() string {
	var kinds []string
	for _, step := range r.Steps {
		kinds = append(kinds, step.Kind)
	}
	return strings.Join(kinds, " ")
}

func (r *Request) addSystem(text string) {
	if r.System != "" {
		r.System += "\n\n"
	}
	r.System += text
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`) })

// check refuses what the providers of every dialect refuse.
func (r *Request) check() error {
	offered := make(map[string]bool)
	for _, tool := range r.Tools {
		if !validName().MatchString(tool.Name) || offered[tool.Name] {
			return fmt.Errorf("the tool name %q is invalid or repeated", tool.Name)
		}
		offered[tool.Name] = true
	}
	switch none := len(r.Tools)+len(r.Hosted) == 0; {
	case r.Model == "":
		return errors.New("no model is named")
	case none && (r.Choice != "" || r.Field("parallel_tool_calls") != "" || r.Field("tools") != ""):
		return errors.New("tools is empty, or tool_choice or parallel_tool_calls is set without it")
	case !slices.Contains([]string{"", "auto", "none", "required"}, r.Choice) && !offered[r.Choice]:
		return fmt.Errorf("tool_choice names %q, which is not offered", r.Choice)
	}
	return r.checkCalls()
}

func (r *Request) checkCalls() error {
	var waiting []string
	used := make(map[string]bool)
	for _, step := range r.Steps {
		switch step.Kind {
		case "call":
			if step.CallID == "" || used[step.CallID] || !validName().MatchString(step.Name) {
				return fmt.Errorf("the call %q of %q has an invalid name, or an empty or repeated id", step.CallID, step.Name)
			}
			if v := jsontext.Value(step.Text); v.Kind() != '{' || !v.IsValid() {
				return fmt.Errorf("the arguments of call %q are not a JSON object", step.CallID)
			}
			used[step.CallID] = true
			waiting = append(waiting, step.CallID)
		case "result":
			i := slices.Index(waiting, step.CallID)
			if i < 0 {
				return fmt.Errorf("the result %q has no call", step.CallID)
			}
			waiting = slices.Delete(waiting, i, i+1)
		case "user":
			if len(waiting) > 0 {
				return fmt.Errorf("a message comes before the result of call %q", waiting[0])
			}
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("the call %q has no result", waiting[0])
	}
	return nil
}

// content is a string, or a list of parts in any dialect.
type content struct {
	text  string
	media []string
}

func (c *content) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var texts []string
	for _, raw := range rawjson.Elements(data) {
		p, err := rawjson.ParseObject(raw)
		if err != nil {
			return err
		}
		source := p.Object("source")
		url := p.Text("image_url") + p.Object("image_url").Text("url") + p.Text("file_url") + p.Text("file_data") +
			p.Object("file").Text("file_data") + source.Text("url")
		if data := source.Text("data"); data != "" {
			url = "data:" + source.Text("media_type") + ";base64," + data
		}
		if url != "" {
			c.media = append(c.media, url)
		} else {
			texts = append(texts, p.Text("text")+p.Text("refusal"))
		}
	}
	c.text = strings.Join(texts, "\n")
	return nil
}

func (c content) step(kind string) Step { return Step{Kind: kind, Text: c.text, Media: c.media} }

// choiceOf reads tool_choice in any dialect.
func choiceOf(raw jsontext.Value) string {
	o, err := rawjson.ParseObject(raw)
	if err != nil {
		return rawjson.Unquote(raw)
	}
	if name := o.Text("name") + o.Object("function").Text("name"); name != "" {
		return name
	}
	if o.Text("type") == "any" {
		return "required"
	}
	return o.Text("type")
}
