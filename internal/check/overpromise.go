package check

import "fmt"

func overpromise() Check {
	return Check{
		Name: "overpromise", Severity: Error,
		Doc: "The description promises an action, or a kind of object, that no allowed tool provides.",
		Run: func(p *Pass) {
			if p.grant.Description == "" {
				return
			}
			for _, m := range p.read().Overpromises() {
				f := Finding{Tools: m.Tools, Message: m.Message, Hint: "take these words out"}
				if len(m.Tools) > 0 {
					f.Message += fmt.Sprintf("; %s %s hidden", listed(m.Tools), agree(m.Tools, "is", "are"))
					f.Hint += ", or allow " + agree(m.Tools, "that tool", "one of those tools")
				}
				if p.inherits() {
					f.Hint = "the description is the server's, and the list is narrower here; give this scope its own server_description"
				}
				p.reportWords(f, m.Span)
			}
		},
	}
}

// inherits reports whether the description comes from a wider scope, where it may well be true.
func (s *subject) inherits() bool {
	return len(s.grant.Scopes) > 1 && s.scope().Description == "" && s.scope().Restricted()
}
