package check

func vague() Check {
	return Check{
		Name: "vague", Severity: Warning,
		Doc: "The description is missing, or too general to steer a model.",
		Run: func(p *Pass) {
			f := Finding{Setting: p.describedAt(), Hint: "say what the server holds, what can be done there, and what cannot"}
			switch {
			case len(p.grant.Tools) == 0: // the model never hears of the server
			case p.grant.Description == "":
				f.Message, f.topic = "there is no server_description, so the model gets the tools alone", "missing"
				p.report(f)
			case p.read().Vague():
				f.Message = "the description is too general to tell the model what to send here"
				p.report(f)
			}
		},
	}
}
