package syntax

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// parseJSON parses JSON in which comments and trailing commas are allowed.
func parseJSON(file string, data []byte) (*Node, *Error) {
	r := jsonReader{locator: locator{data: data, last: policy.Position{File: file}}}
	if offset := overNested(data); offset >= 0 {
		return nil, tooDeep(r.at(offset))
	}
	// The parser wants a line feed after a last comment.
	value, err := hujson.Parse(append(slices.Clip(data), '\n'))
	if err != nil {
		if _, err := hujson.Parse(append(slices.Clip(data), "\nnull"...)); err == nil {
			return &Node{Kind: Null, At: r.at(0)}, nil // only comments
		}
		return nil, r.explain(err)
	}
	return r.convert(value, &Node{KeyAt: r.at(0)}), nil
}

// overNested returns the offset of a bracket that nests too deep, or -1. It
// runs first because the parser recurses without a bound.
func overNested(data []byte) int {
	var until string // what ends the string or comment that is being skipped
	depth := 0
	for i, s := 0, string(data); i < len(s); i++ {
		switch rest := s[i:]; {
		case until == `"` && s[i] == '\\':
			i++
		case until != "":
			if strings.HasPrefix(rest, until) {
				i, until = i+len(until)-1, ""
			}
		case s[i] == '"':
			until = `"`
		case strings.HasPrefix(rest, "//"):
			until = "\n"
		case strings.HasPrefix(rest, "/*"):
			i, until = i+1, "*/"
		case s[i] == '}' || s[i] == ']':
			depth--
		case s[i] == '{' || s[i] == '[':
			if depth++; depth > rawjson.MaxDepth {
				return i
			}
		}
	}
	return -1
}

type jsonReader struct{ locator }

// convert fills in n, which comes with its key.
func (r *jsonReader) convert(value hujson.Value, n *Node) *Node {
	n.At = r.at(value.StartOffset)
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.Kind = Map
		for _, member := range v.Members {
			key := r.convert(member.Name, new(Node))
			n.Children = append(n.Children, r.convert(member.Value, &Node{Key: key.Text, KeyAt: key.At}))
		}
	case *hujson.Array:
		n.Kind = List
		for _, item := range v.Elements {
			n.Children = append(n.Children, r.convert(item, &Node{Key: n.Key, KeyAt: n.KeyAt}))
		}
	case hujson.Literal:
		switch v.Kind() {
		case 'n':
			n.Kind, n.Text = Null, string(v)
		case '"':
			n.Kind, n.Text = String, v.String()
		case '0':
			n.Kind, n.Text = Number, string(v)
		default:
			n.Kind, n.Text = Bool, string(v)
		}
	}
	return n
}

// explain rewords the parser's error, which quotes the text at fault.
func (r *jsonReader) explain(err error) *Error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // else the file's start
	message := "expected a value, or a key in double quotes"
	switch cause := err.Error(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		message = "the file ends early; close every quote, bracket and comment"
	case strings.Contains(cause, `invalid literal: "`):
		message = `this string is not closed on its line, or has a lone backslash; write \\ for each one`
	case strings.Contains(cause, "invalid literal"):
		message = "text needs double quotes"
	case strings.Contains(cause, "after object name"):
		message = "expected a colon after the key"
	case strings.Contains(cause, "after top-level"):
		message = "text follows the last closing brace; put one pair of braces around the whole file"
	case strings.Contains(cause, "after "):
		message = "expected a comma or a closing bracket before this"
	}
	return &Error{r.atByte(line, column), "invalid JSON: " + message}
}
