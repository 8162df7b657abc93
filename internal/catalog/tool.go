package catalog

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Hint is an annotation that a tool's author may set either way or leave out.
type Hint uint8

// The values of a [Hint].
const (
	Unsaid Hint = iota
	Yes
	No
)

// Tool is one tool definition. It is immutable.
type Tool struct {
	Name        string
	Title       string
	Description string
	InputSchema jsontext.Value // always an object
	ReadOnly    Hint
	Destructive Hint

	// Raw is the whole definition as published, less whitespace.
	Raw jsontext.Value
}

// ParseTool reads one element of a tools/list result.
func ParseTool(definition jsontext.Value) (*Tool, error) {
	raw := definition.Clone()
	if err := raw.Compact(); err != nil {
		return nil, err
	}
	// A duplicate key could show a client another name than the one checked.
	members, err := rawjson.ParseObject(raw, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	tool := fromMembers(members, raw)
	if tool.Name == "" {
		return nil, errors.New(`no "name"`)
	}
	return tool, nil
}

func fromMembers(members rawjson.Object, raw jsontext.Value) *Tool {
	annotations := members.Object("annotations")
	tool := &Tool{
		Name:        members.Text("name"),
		Title:       members.Text("title"),
		Description: members.Text("description"),
		InputSchema: members.Get("inputSchema"),
		ReadOnly:    hint(annotations.Get("readOnlyHint")),
		Destructive: hint(annotations.Get("destructiveHint")),
		Raw:         raw,
	}
	if tool.Title == "" {
		tool.Title = annotations.Text("title")
	}
	if tool.InputSchema.Kind() != '{' {
		tool.InputSchema = jsontext.Value(`{"type":"object"}`)
	}
	return tool
}

func hint(v jsontext.Value) Hint {
	switch string(v) {
	case "true":
		return Yes
	case "false":
		return No
	}
	return Unsaid
}

// Members returns the definition's members in their published order.
func (t *Tool) Members() rawjson.Object { return rawjson.Split(t.Raw) }

// With returns the tool with one member of its definition replaced.
func (t *Tool) With(member string, value jsontext.Value) *Tool {
	members := t.Members().With(member, value)
	return fromMembers(members, members.Encode())
}

// Digest identifies the whole definition, whatever its key order.
func (t *Tool) Digest() string { return rawjson.Digest(t.Raw) }
