package check

import "fmt"

func undisclosed() Check {
	return Check{
		Name: "undisclosed", Severity: Warning,
		Doc: "An allowed tool writes or destroys, and the description never says so.",
		Run: func(p *Pass) {
			if p.grant.Description == "" {
				return
			}
			if tools := p.unwaived(p.read().Undisclosed()); len(tools) > 0 {
				p.report(Finding{
					Setting: p.describedAt(), Tools: tools,
					Message: fmt.Sprintf("the description does not say what %s can change", listed(tools)),
					Hint:    "say it, or hide " + agree(tools, "that tool", "those tools"),
				})
			}
		},
	}
}
