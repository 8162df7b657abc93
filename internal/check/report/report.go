// Package report renders the findings of package check: for a person, for a
// script, for a code scanner and for a pull request.
package report

import (
	"fmt"
	"strings"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/text"
)

// subject says which server a finding is about, and under which profiles.
func subject(f check.Finding) string {
	switch len(f.Profiles) {
	case 0:
		return f.Server
	case 1:
		return fmt.Sprintf("%s (profile %s)", f.Server, f.Profiles[0])
	}
	return fmt.Sprintf("%s (profiles %s)", f.Server, strings.Join(f.Profiles, ", "))
}

// whole returns all that a finding says, for formats that have one field for it.
func whole(f check.Finding) string {
	message := fmt.Sprintf("%s: %s\nFix: %s", line(subject(f)), line(f.Message), line(f.Hint))
	if f.Edit != nil {
		message += "\nFor example: " + line(f.Edit.Description)
	}
	return message
}

// line keeps other people's text from starting a line of its own.
func line(s string) string { return text.Line(s, 4000) }
