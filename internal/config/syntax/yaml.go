package syntax

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// maxAliased bounds the values that aliases may add to a file. Long ones count as several.
const maxAliased = 250_000

// parseYAML parses one document, expanding aliases and merge keys.
func parseYAML(file string, data []byte) (*Node, *Error) {
	r := yamlReader{file: file, data: data}
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, r.explain(err)
	}
	root := &Node{Kind: Null, At: r.at(1, 1)}
	for r.err == nil {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, r.explain(err)
		}
		for _, content := range document.Content {
			switch n := r.convert(content, &Node{KeyAt: root.At}, 0, false); {
			case root.Kind == Null:
				root = n
			case n.Kind != Null:
				r.fail(&document, "a second YAML document begins here; remove the --- and merge the two")
			}
		}
	}
	return root, r.err
}

type yamlReader struct {
	file    string
	data    []byte
	aliased int
	err     *Error
}

func (r *yamlReader) at(line, column int) policy.Position {
	return policy.Position{File: r.file, Line: line, Column: column}
}

func (r *yamlReader) fail(y *yaml.Node, message string) {
	if r.err == nil {
		r.err = &Error{r.at(y.Line, y.Column), message}
	}
}

// convert fills in n, which comes with its key.
func (r *yamlReader) convert(y *yaml.Node, n *Node, depth int, aliased bool) *Node {
	n.Kind, n.At = Null, r.at(y.Line, y.Column)
	if aliased {
		r.aliased += 1 + (len(n.Key)+len(y.Value))/64
	}
	if r.aliased > maxAliased {
		r.fail(y, fmt.Sprintf("aliases expand to more than %d values", maxAliased))
	}
	if depth > rawjson.MaxDepth {
		r.fail(y, tooDeep(n.At).Message+"; does an alias refer to itself?")
	}
	if r.err != nil {
		return n
	}
	if y.Kind == yaml.AliasNode {
		return r.convert(y.Alias, n, depth+1, true)
	}
	switch tag := y.ShortTag(); {
	case tag == "!!seq" && y.Kind == yaml.SequenceNode:
		n.Kind, n.Children = List, make([]*Node, len(y.Content))
		for i, item := range y.Content {
			n.Children[i] = r.convert(item, &Node{Key: n.Key, KeyAt: n.KeyAt}, depth+1, aliased)
		}
	case tag == "!!map" && y.Kind == yaml.MappingNode:
		n.Kind, n.Children = Map, r.members(y, depth+1, aliased)
	case y.Kind != yaml.ScalarNode || y.Style&yaml.TaggedStyle != 0 && tag != "!!str":
		r.fail(y, "YAML reads ! as a tag, which this file has no use for; put the text in quotes")
	case tag == "!!null":
		n.Text = y.Value
	case tag == "!!bool":
		n.Kind, n.Text = Bool, y.Value
	case tag == "!!int" || tag == "!!float":
		n.Kind, n.Text = Number, y.Value
	default:
		n.Kind, n.Text = String, y.Value
	}
	return n
}

// members returns a mapping's own members, then those it merges and does not override.
func (r *yamlReader) members(y *yaml.Node, depth int, aliased bool) []*Node {
	var own, merged []*Node
	for pair := range slices.Chunk(y.Content, 2) {
		key := pair[0]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			r.fail(key, "a key must be text; put it in quotes")
		}
		n := r.convert(pair[1], &Node{Key: key.Value, KeyAt: r.at(pair[0].Line, pair[0].Column)}, depth, aliased)
		switch {
		case key.ShortTag() != "!!merge":
			own = append(own, n)
		case n.Kind == List:
			merged = append(merged, n.Children...)
		default:
			merged = append(merged, n)
		}
	}
	if len(merged) == 0 {
		return own
	}
	owner := make(map[string]*Node)
	for _, member := range own {
		owner[member.Key] = nil
	}
	for _, source := range merged {
		if source.Kind != Map && r.err == nil {
			r.err = &Error{source.KeyAt, "<< merges maps; write <<: *anchor, where the anchor is on a map"}
		}
		for _, member := range source.Members() {
			// A key that one source repeats is kept, to be reported as any other.
			if first, taken := owner[member.Key]; !taken || first == source {
				owner[member.Key] = source
				own = append(own, member)
			}
		}
	}
	return own
}

// explain adds the fix to the library's message, for the slips that people make.
func (r *yamlReader) explain(err error) *Error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{r.at(1, 1), "invalid YAML"}
	}
	at, message := r.at(load.Mark.Line, load.Mark.Column), load.Message
	if load.Stage == yaml.ReaderStage {
		return &Error{(&locator{data: r.data, last: at}).at(load.Mark.Index), "invalid YAML: " + message}
	}
	// The place where an unfinished thing began says more than where that showed.
	unfinished := strings.Contains(load.ContextMsg, "quoted scalar") || strings.Contains(load.ContextMsg, "simple key")
	if unfinished {
		at = r.at(load.ContextMark.Line, load.ContextMark.Column)
	}
	line := r.line(at.Line)
	switch {
	case strings.Contains(load.ContextMsg, "flow") && strings.Contains(line, "${"):
		message = `inside { } or [ ], a variable needs quotes, as in "${NAME}"`
	case strings.Contains(message, "anchor") || strings.Contains(load.ContextMsg, "alias"):
		message = `* begins an alias, and no anchor has this name; put a glob in quotes, as in "*_read"`
	case strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal"):
		message = "a backslash between double quotes begins an escape; use single quotes"
	case strings.Contains(line[:len(line)-len(strings.TrimLeft(line, " \t"))], "\t"):
		message = "a tab indents this line; use spaces"
	case strings.Contains(message, "mapping values"):
		message += `; check the indentation, and put text that holds ": " in quotes`
	case strings.Contains(load.ContextMsg, "quoted scalar"):
		message = "this quote is never closed"
	case unfinished:
		message += "; write key: value, with a space after the colon"
	case strings.Contains(load.ContextMsg, "flow"):
		message += fmt.Sprintf("; check the bracket that opens on line %d", load.ContextMark.Line)
	case strings.Contains(load.ContextMsg, "block"):
		message += "; check the indentation and the quotes"
	case strings.Contains(message, "cannot start"):
		message += "; put the text in quotes"
	}
	return &Error{r.at(max(at.Line, 1), max(at.Column, 1)), "invalid YAML: " + message}
}

func (r *yamlReader) line(number int) string {
	for line := range bytes.Lines(r.data) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
