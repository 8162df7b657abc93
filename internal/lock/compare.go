package lock

import (
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Kind says what became of a definition.
type Kind string

// The kinds of [Change].
const (
	Added        Kind = "added"
	Changed      Kind = "changed"
	Removed      Kind = "removed"      // the server no longer has the tool
	Hidden       Kind = "hidden"       // the config no longer allows it
	Instructions Kind = "instructions" // the server's own have changed
)

// Change is one difference in what is approved.
type Change struct {
	Kind  Kind     `json:"change"`
	Tool  string   `json:"tool,omitzero"`
	Parts []string `json:"parts,omitzero"` // the members of a changed definition that differ

	before, after any
}

// Compare returns what approving next would change, instructions first and then
// by tool. previous may be nil. Tools that are hidden in both do not count.
func Compare(previous, next *Entry) []Change {
	before, after := new(catalog.Catalog), next.Approved
	if previous != nil {
		before = previous.Approved
	}
	var changes []Change
	if before.Instructions != after.Instructions {
		changes = append(changes, Change{Kind: Instructions, before: before.Instructions, after: after.Instructions})
	}
	for _, name := range union(before.Names(), after.Names()) {
		old, now := before.Lookup(name), after.Lookup(name)
		_, hidden := slices.BinarySearch(next.Hidden, name)
		switch {
		case old == nil:
			changes = append(changes, Change{Kind: Added, Tool: name, after: now})
		case hidden:
			changes = append(changes, Change{Kind: Hidden, Tool: name})
		case now == nil:
			changes = append(changes, Change{Kind: Removed, Tool: name})
		case old != now && old.Digest() != now.Digest():
			changes = append(changes, Change{Changed, name, differing(old.Members(), now.Members()), old, now})
		}
	}
	return changes
}

func differing(a, b rawjson.Object) []string {
	return slices.DeleteFunc(union(a.Names(), b.Names()), func(name string) bool {
		return rawjson.Digest(a.Get(name)) == rawjson.Digest(b.Get(name))
	})
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Diff returns the lines that differ, and a few around them, each beginning with
// +, - or a space. They are safe to print. A tool that leaves the lock has none.
func (c Change) Diff() []string {
	var lines []string
	for line := range strings.Lines(string(diff.Diff("", shown(c.before), "", shown(c.after)))) {
		switch {
		case strings.HasPrefix(line, "@@") && lines == nil:
			lines = []string{} // the header ends here
		case strings.HasPrefix(line, "@@"):
			lines = append(lines, " …")
		case lines != nil:
			lines = append(lines, text.Printable(strings.TrimSuffix(line, "\n")))
		}
	}
	return lines
}

// shown lays out a tool or a server's instructions, with long text cut at its line feeds.
func shown(v any) []byte {
	if v == nil || v == "" {
		return nil
	}
	if tool, ok := v.(*catalog.Tool); ok {
		v = unescaped(tool.Raw)
	}
	return []byte(strings.NewReplacer(`\\`, `\\`, `\n`, "\\n\n    ").Replace(string(reviewable(v))))
}
