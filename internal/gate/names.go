package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	separator    = "__"
	maxNameBytes = 64
	suffixBytes  = len("_01234567")
	// minLabelBytes is what a long name keeps of its label: the tool's own name tells a model more.
	minLabelBytes = 12
)

// naming is how a view spells its tools.
type naming uint8

const (
	// ownNames leaves them as published, for a view of one server.
	ownNames naming = iota
	// clientNames is LABEL__tool in the characters that MCP allows.
	clientNames
	// functionNames is LABEL__tool in the characters that every provider allows.
	functionNames
)

// spell returns a tool's name. One that had to be altered ends in a digest of
// the original, so it depends on no other tool: it is the same on every request,
// and reveals nothing of hidden ones. A higher attempt settles a collision.
func (n naming) spell(label, tool string, attempt int) string {
	if n == ownNames {
		return tool
	}
	prefix, name := n.clean(label), n.clean(tool)
	if n == functionNames && startsBadly(prefix) {
		prefix = "_" + prefix
	}
	if attempt == 0 && name == tool && len(prefix+separator+name) <= maxNameBytes {
		return prefix + separator + name
	}
	room := maxNameBytes - suffixBytes - len(separator)
	prefix = text.Prefix(prefix, max(minLabelBytes, room-len(name)))
	sum := sha256.Sum256([]byte(label + "\x00" + tool + strings.Repeat("\x00", max(attempt-1, 0))))
	return prefix + separator + text.Prefix(name, room-len(prefix)) + "_" + hex.EncodeToString(sum[:4])
}

// IsFunctionName reports whether every provider accepts name for a function.
func IsFunctionName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && functionNames.clean(name) == name && !startsBadly(name)
}

func startsBadly(name string) bool { return name[0] == '-' || '0' <= name[0] && name[0] <= '9' }

func (n naming) clean(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '.' && n == clientNames {
			return r
		}
		return '_'
	}, s)
}
