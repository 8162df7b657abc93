package config

import (
	"strings"

	"github.com/tamis-mcp/tamis/internal/policy"
)

// Spelling returns the setting as tamis.yaml would spell it. It may be a secret.
func (v Value) Spelling() string {
	if v.err == nil && v.written == v.expanded {
		return Escape(v.written)
	}
	return v.written
}

// Escape returns the spelling of text in which nothing is a variable.
func Escape(text string) string { return strings.ReplaceAll(text, "${", escape) }

// Part is a run of text, or a variable and its default.
type Part struct {
	Text     string
	Variable string
	Optional bool // the variable has a default, which may be empty
}

// Parts splits a setting's spelling at its variables.
func Parts(spelling string) []Part {
	var parts []Part
	done := 0
	literal := func(end int) {
		if end > done {
			parts = append(parts, Part{Text: strings.ReplaceAll(spelling[done:end], escape, "${")})
		}
	}
	for _, at := range placeholder().FindAllStringIndex(spelling, -1) {
		if match := variable().FindStringSubmatch(spelling[at[0]:at[1]]); match != nil {
			literal(at[0])
			parts = append(parts, Part{strings.TrimPrefix(match[2], ":-"), match[1], match[2] != ""})
			done = at[1]
		}
	}
	literal(len(spelling))
	return parts
}

// Listable reports whether a tool's name, written in a list as it is, stands for
// that tool and no other. A server may well call a tool "*".
func Listable(name string) bool {
	return policy.Pattern{Text: name}.IsLiteral() && name == strings.TrimSpace(name) &&
		!strings.Contains(name, ",") && !strings.Contains(name, "${")
}
