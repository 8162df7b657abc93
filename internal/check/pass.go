package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Pass is one check at work on one server under one profile.
type Pass struct {
	run *run
	*subject
	check Check
}

// reportWords records a finding about some words of the description, unless it is waived.
func (p *Pass) reportWords(f Finding, words describe.Span) {
	f.Setting, f.Words, f.description, f.topic = p.describedAt(), words, p.grant.Description, fmt.Sprint(p.describedAt(), words)
	p.report(f)
}

// report records a finding about the key or value at f.Setting, unless it is waived.
func (p *Pass) report(f Finding) {
	if p.waived("") || len(p.unwaived(f.Tools)) < len(f.Tools) {
		return
	}
	f.Check, f.Server, f.At, f.topic = p.check.Name, p.label, f.Setting, cmp.Or(f.topic, f.Setting.String())
	f.Severity = cmp.Or(setSeverity(p.run.Config, f.Check), f.Severity, p.check.Severity)
	if p.profile != nil {
		f.Profiles = []string{p.profile.Name}
	}
	p.run.add(f)
}

// unwaived returns the tools that no waiver names. A finding that lists tools is
// about each, so a check passes them through here before it words the finding.
func (p *Pass) unwaived(tools []string) []string {
	return slices.DeleteFunc(slices.Clone(tools), p.waived)
}

// waived reports whether a waiver accepts the check's findings on a tool or, for "", on the whole server.
func (p *Pass) waived(tool string) (waived bool) {
	if p.config == nil {
		return false
	}
	for i := range p.config.Waivers {
		w := &p.config.Waivers[i]
		if w.Check == p.check.Name && (w.Tool == "") == (tool == "") && (policy.Pattern{Text: w.Tool}).Match(tool) {
			p.run.used[w], waived = true, true
		}
	}
	return waived
}

// maxNamed is how many names a sentence holds.
const maxNamed = 5

// listed words names as "a, b and c", or "a, b and 7 more".
func listed(names []string) string {
	shown := make([]string, min(len(names), maxNamed))
	for i := range shown {
		shown[i] = text.Line(names[i], 128)
	}
	if more := len(names) - maxNamed; more > 0 {
		shown = append(shown, fmt.Sprintf("%d more", more))
	}
	if last := len(shown) - 1; last > 0 {
		return strings.Join(shown[:last], ", ") + " and " + shown[last]
	}
	return strings.Join(shown, "")
}

// agree picks the wording for one thing or for several.
func agree[T any](things []T, one, several string) string {
	if len(things) == 1 {
		return one
	}
	return several
}
