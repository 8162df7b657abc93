// Package catalog holds what an MCP server publishes: its tools and instructions.
package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// MaxTools bounds the tools of one server.
const MaxTools = 50_000

// Catalog is one server's tools as one credential sees them. It is immutable.
type Catalog struct {
	Tools        []*Tool // sorted by name, each name once
	Instructions string

	// Skipped says why some definitions were left out. One bad definition
	// does not cost a server its other tools.
	Skipped []error
}

// New builds a catalogue from the elements of tools/list results. Of two
// definitions with one name, the first is kept.
func New(definitions []jsontext.Value, instructions string) *Catalog {
	c := &Catalog{Instructions: instructions, Tools: make([]*Tool, 0, len(definitions))}
	seen := make(map[string]bool, len(definitions))
	for i, definition := range definitions {
		tool, err := ParseTool(definition)
		switch {
		case err != nil:
			c.Skipped = append(c.Skipped, fmt.Errorf("tool %d of the list: %w", i+1, err))
		case seen[tool.Name]:
			c.Skipped = append(c.Skipped, fmt.Errorf("tool %d of the list: %q is already defined", i+1, tool.Name))
		default:
			seen[tool.Name] = true
			c.Tools = append(c.Tools, tool)
		}
	}
	slices.SortFunc(c.Tools, func(a, b *Tool) int { return strings.Compare(a.Name, b.Name) })
	return c
}

// Load reads a file that holds a saved tools/list.
func Load(path string) (*Catalog, error) {
	data, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(data)
	if offset, problem := text.JSONFault(data, err); problem != "" {
		line, column := text.Locate(data, offset)
		return nil, fmt.Errorf("%s:%d:%d: %s", path, line, column, problem)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse reads a saved tools/list: the result, the JSON-RPC response around it,
// or the bare array of tools.
func Parse(data []byte) (*Catalog, error) {
	var saved jsontext.Value
	if len(bytes.TrimSpace(data)) > 0 {
		if err := json.Unmarshal(data, &saved, rawjson.Lenient); err != nil {
			return nil, err
		}
	}
	result := rawjson.Split(saved)
	if saved.Kind() == '[' {
		result = rawjson.Object{{Name: "tools", Value: saved}}
	}
	if inner := result.Object("result"); inner != nil {
		result = inner
	}
	if result.Get("tools").Kind() != '[' {
		return nil, errors.New(`no "tools" array; save the result of tools/list, as in {"tools":[…]}`)
	}
	definitions := rawjson.Elements(result.Get("tools"))
	if len(definitions) > MaxTools {
		return nil, fmt.Errorf("%d tools, and the limit is %d", len(definitions), MaxTools)
	}
	return New(definitions, result.Text("instructions")), nil
}

// Lookup returns the tool with exactly this name, or nil.
func (c *Catalog) Lookup(name string) *Tool {
	i, ok := slices.BinarySearchFunc(c.Tools, name, func(t *Tool, name string) int { return strings.Compare(t.Name, name) })
	if !ok {
		return nil
	}
	return c.Tools[i]
}

// Names returns the tools' names, sorted.
func (c *Catalog) Names() []string {
	names := make([]string, len(c.Tools))
	for i, tool := range c.Tools {
		names[i] = tool.Name
	}
	return names
}
