package check

func contradiction() Check {
	return Check{
		Name: "contradiction", Severity: Error,
		Doc: "The description denies what an allowed tool does.",
		Run: func(p *Pass) {
			if p.grant.Description == "" {
				return
			}
			for _, m := range p.read().Contradictions() {
				if tools := p.unwaived(m.Tools); len(tools) > 0 {
					p.reportWords(Finding{
						Tools:   tools,
						Message: m.Message + ": " + listed(tools),
						Hint:    "hide " + agree(tools, "that tool", "those tools") + ", or take these words out",
					}, m.Span)
				}
			}
		},
	}
}
