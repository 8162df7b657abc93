package check

import (
	"fmt"

	"github.com/tamis-mcp/tamis/internal/policy"
)

func unknownTool() Check {
	return Check{
		Name: "unknown-tool", Severity: Error,
		Doc: "A listed name or pattern matches nothing.",
		Run: func(p *Pass) {
			for _, slip := range p.grant.Slips {
				f := Finding{Setting: slip.At, Tools: []string{slip.Text}, Message: slip.Problem(), Hint: "correct it, or remove it"}
				f.topic = fmt.Sprint(slip.At, slip.Key, slip.Text)
				switch {
				case slip.Closes:
					f.Hint = "the server is closed until this is corrected or removed"
				case slip.Key == string(policy.RuleDenied) && p.grant.Scopes[0].Lenient:
					f.Severity = Warning // a client's own deny-list, which that client does not mind
				case slip.FromRequest && p.grant.Catalog.Lookup(slip.Text) != nil:
					f.Message = fmt.Sprintf("%q under %s is hidden by the config, which a request can only narrow", slip.Text, slip.Key)
					f.Hint = "remove it here, or allow it there"
				}
				p.report(f)
			}
			p.reportBeyondServer()
		},
	}
}

// reportBeyondServer finds the names in a profile's list that the server's own scope hides.
func (p *Pass) reportBeyondServer() {
	if p.profile == nil || p.config == nil || p.grant.Closed() != nil {
		return
	}
	for _, name := range p.profile.Servers[p.config.Label].Allowed.Patterns {
		if p.grant.Catalog.Lookup(name.Text) == nil || p.grant.Lookup(name.Text) != nil {
			continue
		}
		own := &p.config.Scope
		if _, d := p.grant.Explain(name.Text); d.At == own.Allowed.At && d.Rule == policy.RuleAllowed || d.At == own.ReadOnlyAt && d.Rule == policy.RuleReadOnly {
			p.report(Finding{
				Setting: name.At, Tools: []string{name.Text},
				Message: fmt.Sprintf("%q is hidden by the server's own %s, which a profile can only narrow", name.Text, d.Rule),
				Hint:    fmt.Sprintf("remove it here, or allow it on line %d", d.At.Line),
			})
		}
	}
}
