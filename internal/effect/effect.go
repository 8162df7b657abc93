// Package effect says what calling a tool does to the system behind it.
package effect

import "github.com/tamis-mcp/tamis/internal/catalog"

// Effect is the worst that a tool can do.
type Effect string

// The effects, spelled as in tamis.yaml and in reports.
const (
	Unknown     Effect = "unknown"
	Read        Effect = "read"
	Write       Effect = "write"
	Destructive Effect = "destructive"
)

// Verdict is an effect and the evidence for it.
type Verdict struct {
	Effect Effect
	// Certain is false where Effect is only likely. read_only admits a tool
	// only if it is a certain Read.
	Certain bool
	Reason  string // a clause, such as "its author marks it read-only"
}

// Of classifies a tool. stated is the operator's word, or "" if there is none.
func Of(tool *catalog.Tool, stated Effect) Verdict {
	if stated != "" {
		return Verdict{stated, true, "the config says so"}
	}
	if tool.ReadOnly == catalog.Yes {
		return Verdict{Read, true, "its author marks it read-only"}
	}
	return Verdict{Unknown, false, "nothing says what it does"}
}
