package check

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/tokens"
)

func budget() Check {
	return Check{
		Name: "budget", Severity: Warning,
		Doc: "The allowed definitions cost more than max_tokens.",
		Run: func(p *Pass) {
			if p.config == nil || p.config.MaxTokens == 0 {
				return
			}
			shown := make([]*catalog.Tool, len(p.grant.Tools))
			for i, t := range p.grant.Tools {
				shown[i] = t.Tool
			}
			if total := tokens.OfTools(shown); total > p.config.MaxTokens {
				p.report(Finding{
					Setting: p.config.MaxTokensAt,
					Message: fmt.Sprintf("the allowed definitions cost %d tokens, and the budget is %d", total, p.config.MaxTokens),
					Hint:    "hide tools, or shorten their descriptions; the largest: " + listed(largest(shown)),
				})
			}
		},
	}
}

// largest names the longest definitions, with their costs.
func largest(tools []*catalog.Tool) []string {
	slices.SortStableFunc(tools, func(a, b *catalog.Tool) int { return len(b.Raw) - len(a.Raw) })
	var names []string
	for _, t := range tools[:min(len(tools), 3)] {
		names = append(names, fmt.Sprintf("%s (%d)", t.Name, tokens.OfTool(t)))
	}
	return names
}
