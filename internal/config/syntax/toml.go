package syntax

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tamis-mcp/tamis/internal/policy"
)

// parseTOML parses a TOML document. Dates become text.
func parseTOML(file string, data []byte) (*Node, *Error) {
	r := tomlReader{locator: locator{data: data, last: policy.Position{File: file}}, members: make(map[slot]*Node)}
	// Only the decoder knows the rules on redefining a table, and only the parser gives positions.
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		return nil, r.explain(err)
	}
	root := &Node{Kind: Map, At: r.at(0), KeyAt: r.at(0)}
	table := root
	var parser unstable.Parser
	for parser.Reset(data); parser.NextExpression(); {
		switch expression := parser.Expression(); expression.Kind {
		case unstable.KeyValue:
			r.convert(expression.Value(), r.find(table, expression.Key()))
		case unstable.ArrayTable:
			list := r.find(root, expression.Key())
			table = &Node{Kind: Map, At: r.last, Key: list.Key, KeyAt: r.last}
			list.Kind, list.Children = List, append(list.Children, table)
		default:
			table = r.find(root, expression.Key())
		}
	}
	return root, nil
}

type tomlReader struct {
	locator
	members map[slot]*Node
}

type slot struct {
	table *Node
	key   string
}

// find follows a dotted key from n, making the tables that it lacks.
func (r *tomlReader) find(n *Node, path unstable.Iterator) *Node {
	for path.Next() {
		if n.Kind == List {
			n = n.Children[len(n.Children)-1]
		}
		at, s := r.at(int(path.Node().Raw.Offset)), slot{n, string(path.Node().Data)}
		if r.members[s] == nil {
			r.members[s] = &Node{Kind: Map, At: at, Key: s.key, KeyAt: at}
			n.Children = append(n.Children, r.members[s])
		}
		n = r.members[s]
	}
	return n
}

// convert fills in n, which comes with its key and that key's position.
func (r *tomlReader) convert(value *unstable.Node, n *Node) *Node {
	if value.Raw.Length > 0 {
		n.At = r.at(int(value.Raw.Offset))
	}
	switch children := value.Children(); value.Kind {
	case unstable.Array:
		for n.Kind = List; children.Next(); {
			n.Children = append(n.Children, r.convert(children.Node(), &Node{At: n.At, Key: n.Key, KeyAt: n.KeyAt}))
		}
	case unstable.InlineTable:
		for n.Kind = Map; children.Next(); {
			r.convert(children.Node().Value(), r.find(n, children.Node().Key()))
		}
	case unstable.Bool:
		n.Kind, n.Text = Bool, string(value.Data)
	case unstable.Integer, unstable.Float:
		n.Kind, n.Text = Number, strings.ReplaceAll(string(value.Data), "_", "")
	default:
		n.Kind, n.Text = String, string(value.Data)
	}
	return n
}

// explain keeps the library's message up to where it starts to quote the file.
func (r *tomlReader) explain(err error) *Error {
	at := r.at(0)
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		at = r.atByte(decode.Position())
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case strings.Contains(message, "already"):
		message = "this key or table is already defined; keep one"
	case strings.Contains(message, "expected newline"):
		message = "expected the line to end here, with LF or CRLF"
	case strings.Contains(message, "escape"):
		message = "a backslash between double quotes begins an escape; use single quotes"
	default:
		message = regexp.MustCompile(`(?s)(,? but )?(got|found)\b.*|:.*| ?(U\+|").*`).ReplaceAllString(message, "")
		message = strings.TrimSpace(message) + "; check the quotes, commas and brackets"
	}
	return &Error{at, "invalid TOML: " + message}
}
