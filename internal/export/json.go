package export

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// object keeps its members in order. A value is a string, a setting, a bool, JSON,
// an object, or a slice of strings or objects.
type object []member

type member struct {
	name  string
	value any
}

// filled returns the object without the members that have nothing to say. An
// empty list is not among those: to leave it out would allow everything.
func (o object) filled() object {
	return slices.DeleteFunc(o, func(m member) bool {
		inner, isObject := m.value.(object)
		return isObject && len(inner) == 0 || m.value == nil || m.value == "" || m.value == setting("")
	})
}

// document returns the object as indented JSON.
func (o object) document() []byte {
	out := jsontext.Value(appendJSON(nil, o))
	_ = out.Indent(jsontext.WithIndent("  ")) // it is valid by construction
	return append(out, '\n')
}

func appendJSON(out []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return append(appendText(append(out, '"'), value), '"')
	case setting:
		out = append(out, '"')
		for _, part := range config.Parts(string(value)) {
			if part.Variable != "" {
				out = append(out, "${"+part.Variable+"}"...)
			} else {
				out = appendText(out, part.Text)
			}
		}
		return append(out, '"')
	case object:
		return appendEach(out, "{}", value, func(out []byte, m member) []byte {
			return appendJSON(append(appendJSON(out, m.name), ':'), m.value)
		})
	case []object:
		return appendEach(out, "[]", value, func(out []byte, o object) []byte { return appendJSON(out, o) })
	case []string:
		return appendEach(out, "[]", value, func(out []byte, s string) []byte { return appendJSON(out, s) })
	default:
		return append(out, rawjson.Of(value)...)
	}
}

func appendEach[T any](out []byte, brackets string, items []T, appendItem func([]byte, T) []byte) []byte {
	out = append(out, brackets[0])
	for _, item := range items {
		out = append(appendItem(out, item), ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), brackets[1])
}

// appendText escapes what a terminal would hide, and the dollar, so that whatever
// fills in the variables finds none in a description or a tool's name.
func appendText(out []byte, s string) []byte {
	quoted := rawjson.Quote(s)
	return append(out, text.EscapeJSON(quoted[1:len(quoted)-1], func(r rune) bool { return r == '$' || text.IsInvisible(r) })...)
}
