package check

import "fmt"

// unusedWaiver must run last.
func unusedWaiver() Check {
	return Check{
		Name: "unused-waiver", Severity: Warning,
		Doc: "A waiver accepts a finding that is no longer made.",
		Run: func(p *Pass) {
			// A run that sees less than everything cannot tell.
			if p.config == nil || p.profile != nil || p.scope().FromRequest || p.run.Offline {
				return
			}
			for i := range p.config.Waivers {
				if w := &p.config.Waivers[i]; !p.run.used[w] && setSeverity(p.run.Config, w.Check) != Off && w.Check != p.check.Name {
					p.report(Finding{Setting: w.At, Message: fmt.Sprintf("this waiver of %s matches no finding", w.Check), Hint: "remove it"})
				}
			}
		},
	}
}
