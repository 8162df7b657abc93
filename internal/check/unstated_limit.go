package check

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/effect"
)

func unstatedLimit() Check {
	return Check{
		Name: "unstated-limit", Severity: Warning,
		Doc: "The list is narrow, and the description does not say what the server will not do.",
		Run: func(p *Pass) {
			if p.grant.Description != "" && p.isNarrow() && !p.read().Vague() && !p.read().StatesLimit() {
				p.report(Finding{
					Setting: p.describedAt(),
					Message: fmt.Sprintf("the model gets %d of the server's %d tools, and the description does not say what it will not do",
						len(p.grant.Tools), len(p.grant.Catalog.Tools)),
					Hint: "state the limit, so that the model does not try",
				})
			}
		},
	}
}

// isNarrow reports whether a model would expect more than it gets: half the
// tools are hidden, or all those that write, or all those that destroy.
func (s *subject) isNarrow() bool {
	if len(s.grant.Tools) == 0 || len(s.grant.Tools) == len(s.grant.Catalog.Tools) {
		return false
	}
	has := func(allowed bool, e effect.Effect) bool {
		return slices.ContainsFunc(s.catalogue(), func(t describe.Tool) bool { return t.Allowed == allowed && t.Effect.Effect == e })
	}
	lost := func(e effect.Effect) bool { return has(false, e) && !has(true, e) }
	return 2*len(s.grant.Tools) <= len(s.grant.Catalog.Tools) || lost(effect.Write) || lost(effect.Destructive)
}
