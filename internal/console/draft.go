package console

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// draftFile stands in the positions of a draft's settings. No file has this name.
const draftFile = "\x00draft"

// maxDescriptionBytes is also the limit on a request's description.
const maxDescriptionBytes = 32 << 10

// draft is a change to one scope. What is nil stays as the file has it.
type draft struct {
	Description *string  `json:"server_description"` // empty removes it
	Tools       []string `json:"tools"`              // empty allows none

	patterns []string // the list that admits Tools
}

// prepare checks the draft against what the server publishes, and works out its list.
func (d *draft) prepare(published *catalog.Catalog) error {
	if d.Description != nil {
		if *d.Description = strings.TrimSpace(*d.Description); len(*d.Description) > maxDescriptionBytes {
			return fault.New(fault.TooLarge, "the description is %d bytes long, and the limit is %d", len(*d.Description), maxDescriptionBytes)
		}
	}
	slices.Sort(d.Tools)
	d.Tools = slices.Compact(d.Tools)
	for _, name := range d.Tools {
		if published.Lookup(name) == nil {
			return noSuchTool(name)
		}
		p := policy.Pattern{Text: patternFor(name)}
		admitsUnticked := func(t *catalog.Tool) bool {
			_, ticked := slices.BinarySearch(d.Tools, t.Name)
			return !ticked && p.Match(t.Name)
		}
		if p.IsLiteral() || !slices.ContainsFunc(published.Tools, admitsUnticked) {
			d.patterns = append(d.patterns, p.Text)
		}
	}
	return nil
}

// patternFor puts ? for each character that a list would not take literally. A
// server may well call a tool "*".
func patternFor(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		if r == '*' || r == ',' || r == '{' && i > 0 && runes[i-1] == '$' || unicode.IsSpace(r) && (i == 0 || i == len(runes)-1) {
			runes[i] = '?'
		}
	}
	return string(runes)
}

// apply gives each setting a line of its own, since the checks tell findings apart by position.
func (d *draft) apply(scope *policy.Scope) {
	at := func(line int) policy.Position { return policy.Position{File: draftFile, Line: line} }
	if d.Description != nil {
		scope.Description, scope.DescriptionAt = *d.Description, at(1)
	}
	if d.Tools != nil {
		scope.Allowed = policy.List{At: at(2)}
		for i, pattern := range d.patterns {
			scope.Allowed.Patterns = append(scope.Allowed.Patterns, policy.Pattern{Text: pattern, At: at(3 + i)})
		}
	}
}

// yaml returns the changed settings in their place in tamis.yaml, or "" if there are none.
func (d *draft) yaml(profile, label string, scope *policy.Scope) (string, error) {
	entry := mapping()
	if d.Description != nil && *d.Description != "" {
		entry.Content = append(entry.Content, scalar("server_description"), scalar(*d.Description))
	}
	if d.Tools != nil {
		entry.Content = append(entry.Content, scalar("allowed_tools"), list(d.patterns))
		if scope.ReadOnly { // the list that this one replaces may be a filter that holds it
			entry.Content = append(entry.Content, scalar("read_only"), &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
		}
	}
	root := mapping(scalar("servers"), mapping(scalar(label), entry))
	if profile != "" {
		root = mapping(scalar("profiles"), mapping(scalar(profile), root))
	}
	if d.Description != nil && *d.Description == "" {
		root.HeadComment = "Remove server_description from this entry."
	} else if len(entry.Content) == 0 {
		return "", nil
	}
	out, err := yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	return string(out), err
}

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func list(names []string) *yaml.Node {
	if len(names) == 0 {
		return scalar("none")
	}
	items := &yaml.Node{Kind: yaml.SequenceNode}
	for _, name := range names {
		items.Content = append(items.Content, scalar(name))
	}
	return items
}

// scalar keeps text on one line, so that it can be pasted at any depth.
func scalar(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
