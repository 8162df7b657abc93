package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/text"
)

// unknown reports a key that is not among keys, with its likeliest cause.
func (d *decoder) unknown(n *syntax.Node, keys []key) {
	hint := ""
	switch {
	case strings.IndexFunc(n.Key, unicode.IsSpace) == 0:
		hint = "; it begins with a space, perhaps a no-break one: type the start of the line again"
	case strings.Contains(n.Key, ":"):
		hint = "; put a space after the colon"
	case len(d.errs) <= maxErrors:
		hint = meantKey(n.Name(), keys)
	}
	d.fail(n.KeyAt, "unknown key %q%s", n.Name(), hint)
}

// meantKey guesses only where it has grounds, and otherwise lists the choices.
func meantKey(written string, keys []key) string {
	names := spellings(keys)
	written = strings.ToLower(written)
	if nearest := text.Nearest(written, names); levenshtein.ComputeDistance(written, nearest) <= max(2, len(nearest)/3) {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(strings.Split(name, "_"), written) }); i >= 0 {
		return fmt.Sprintf("; did you mean %q?", names[i])
	}
	return "; the keys here are " + strings.Join(names, ", ")
}

// outdented reports n if it is one of a server's settings, and so stands too far out.
func (d *decoder) outdented(n *syntax.Node) bool {
	is := slices.Contains(spellings(d.serverKeys(new(Server))), n.Key)
	if is {
		d.fail(n.KeyAt, "%s is a setting of one server; indent it under that server's label", n.Key)
	}
	return is
}
