package check

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/effect"
)

func undisclosed() Check {
	return Check{
		Name: "undisclosed", Severity: Warning,
		Doc: "An allowed tool writes or destroys, and the description never says so.",
		Run: func(p *Pass) {
			if p.grant.Description == "" {
				return
			}
			if tools := p.unwaived(p.read().Undisclosed()); len(tools) > 0 {
				hint := "say it, or hide " + agree(tools, "that tool", "those tools")
				if slices.ContainsFunc(tools, func(name string) bool { return p.grant.Lookup(name).Effect().Effect == effect.Unknown }) {
					hint += "; if the server keeps a tool from writing, give it effect: read"
				}
				p.report(Finding{
					Setting: p.describedAt(), Tools: tools,
					Message: fmt.Sprintf("the description does not say what %s can change", listed(tools)),
					Hint:    hint,
				})
			}
		},
	}
}
