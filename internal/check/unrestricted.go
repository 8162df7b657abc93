package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func unrestricted() Check {
	return Check{
		Name: "unrestricted", Severity: Warning,
		Doc: "There is no list, so every tool is exposed, the destructive ones included.",
		Run: func(p *Pass) {
			if len(p.grant.Tools) == 0 || slices.ContainsFunc(p.grant.Scopes, func(s *policy.Scope) bool { return !s.Allowed.IsAll() || s.ReadOnly }) {
				return
			}
			destructive := p.destructive()
			f := Finding{
				Setting: p.scope().At, Tools: p.unwaived(destructive), topic: "no list",
				Message: fmt.Sprintf("there is no allowed_tools, so %d %s exposed", len(p.grant.Tools), agree(p.grant.Tools, "tool is", "tools are")),
				Hint:    "list the tools that are needed, or set read_only: true",
			}
			switch {
			case len(f.Tools) > 0:
				f.Message += fmt.Sprintf("; %s %s destructive", listed(f.Tools), agree(f.Tools, "is", "are"))
			case len(destructive) > 0:
				return
			default:
				f.Severity = Note
			}
			p.report(f)
		},
	}
}

// destructive returns such tools among the visible ones, those that say delete first.
func (s *subject) destructive() []string {
	var deleting, others []string
	for _, t := range s.catalogue() {
		switch {
		case !t.Allowed || t.Effect.Effect != effect.Destructive:
		case strings.HasPrefix(meaning(t.Name), "delete:"):
			deleting = append(deleting, t.Name)
		default:
			others = append(others, t.Name)
		}
	}
	return append(deleting, others...)
}
