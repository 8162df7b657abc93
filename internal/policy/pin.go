package policy

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Pins are the definitions of one server that a person has approved.
type Pins struct {
	At       Position
	Approved *catalog.Catalog
}

// Pin holds the grant to pins, which may be nil. A tool keeps its approved text;
// one that is new, or whose schema or hints changed, is hidden. Pin comes before
// any Narrow, so that rules apply to what was approved.
func (g *Grant) Pin(pins *Pins) *Grant {
	if pins == nil {
		return g
	}
	pinned := g.derive(func(t *Tool) (*Tool, Decision) {
		approved := pins.Approved.Lookup(t.Name)
		if approved == nil {
			return t, Decision{Rule: RuleLock, At: pins.At, Reason: "it is not in the lock"}
		}
		if Contract(approved) != Contract(t.Tool) {
			return t, Decision{Rule: RuleLock, At: pins.At, Reason: "its schema or hints differ from the lock"}
		}
		t = newTool(approved)
		return t, t.Admission
	})
	pinned.instructions = pins.Approved.Instructions
	return pinned
}

// Held returns the tools that nothing but the pins keeps hidden.
func (g *Grant) Held() []string {
	return slices.DeleteFunc(g.Catalog.Names(), func(name string) bool {
		_, d := g.Explain(name)
		return d.Rule != RuleLock
	})
}

// Contract digests the part of a definition that cannot change while its tool
// stays visible under a lock: schemas and hints, as opposed to text.
func Contract(t *catalog.Tool) string {
	members := t.Members()
	contract := rawjson.Object{
		{Name: "inputSchema", Value: t.InputSchema},
		{Name: "annotations", Value: members.Object("annotations").Without("title").Encode()},
	}
	if output := members.Get("outputSchema"); output != nil {
		contract = contract.With("outputSchema", output)
	}
	return rawjson.Digest(contract.Encode())
}
