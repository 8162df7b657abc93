package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/dialect/schema"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// maxFunctionName is the longest name that every provider takes.
const maxFunctionName = 64

func providerFit() Check {
	return Check{
		Name: "provider", Severity: Warning,
		Doc: "A configured provider would refuse or degrade a schema, a name or the number of tools.",
		Run: func(p *Pass) {
			providers := p.providers()
			for _, quirks := range providers {
				p.reportSize(quirks)
				p.reportSchemas(quirks)
			}
			if len(providers) > 0 {
				p.reportNames()
			}
		},
	}
}

// providers returns the quirks of the models that the file names and the subject may use.
// The model that XAI_API_KEY implies is left out, so that findings do not depend on the environment.
func (p *Pass) providers() []provider.Quirks {
	var found []provider.Quirks
	for _, m := range p.run.Config.Models {
		request := p.run.Request
		if m.Name.At.Line == 0 || !p.mayUse(m) || request != nil && request.Model != "" && !m.Name.Match(request.Model) {
			continue
		}
		if quirks, err := provider.Lookup(m.Provider, m.Quirks); err == nil { // the config has refused any other
			found = append(found, quirks)
		}
	}
	return found
}

func (s *subject) mayUse(m *config.Model) bool {
	return s.profile == nil || s.profile.Models.Admits(m.Name.Text) ||
		slices.ContainsFunc(s.profile.Models.Patterns, func(p policy.Pattern) bool { return m.Name.Match(p.Text) })
}

// reportSize looks at one server at a time, since a request may name any few of them.
func (p *Pass) reportSize(quirks provider.Quirks) {
	if p.grant.Deferred {
		return
	}
	size := 0
	for _, t := range p.grant.Tools {
		size += len(t.Name) + len(t.Description) + len(t.InputSchema)
	}
	f := Finding{Setting: p.scope().At, Hint: "allow fewer tools, or set defer_loading: true", topic: "size " + quirks.Name}
	switch {
	case quirks.MaxTools > 0 && len(p.grant.Tools) > quirks.MaxTools:
		f.Message = fmt.Sprintf("%d tools are allowed, and %s refuses a request with more than %d", len(p.grant.Tools), quirks.Name, quirks.MaxTools)
		p.report(f)
	case quirks.WarnToolBytes > 0 && size > quirks.WarnToolBytes:
		f.Message = fmt.Sprintf("the definitions take %d bytes, and past %d %s may fail or cut them off", size, quirks.WarnToolBytes, quirks.Name)
		p.report(f)
	}
}

func (p *Pass) reportSchemas(quirks provider.Quirks) {
	var tools []string
	var first schema.Note
	for _, t := range p.unseen() {
		_, notes := schema.Rewrite(t.InputSchema, quirks.Schema)
		if i := slices.IndexFunc(notes, func(n schema.Note) bool { return n.Lossy }); i >= 0 && !p.waived(t.Name) {
			tools, first = append(tools, t.Name), cmp.Or(first, notes[i])
		}
	}
	if len(tools) > 0 {
		p.report(Finding{
			Setting: p.admittedAt(p.grant.Lookup(tools[0])), Tools: tools, topic: "schema " + quirks.Name,
			Message: fmt.Sprintf("%s cannot take the whole schema of %s (%sat %s: %s)",
				quirks.Name, listed(tools), agree(tools, "", "in the first, "), cmp.Or(first.Path, "the root"), first.Message),
			Hint: "Tamis sends a looser schema and checks each call against the real one, so the model may need a second try",
		})
	}
}

func (p *Pass) reportNames() {
	refused := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}
	tools := slices.DeleteFunc(p.grant.Names(), func(name string) bool {
		return len(p.label+"__"+name) <= maxFunctionName && !strings.ContainsFunc(name, refused)
	})
	if tools = p.unwaived(tools); len(tools) > 0 {
		p.report(Finding{
			Setting: p.admittedAt(p.grant.Lookup(tools[0])), Tools: tools, Severity: Note, topic: "names",
			Message: fmt.Sprintf("the model will know %s by another name, cleaned or cut and with a suffix", listed(tools)),
			Hint:    fmt.Sprintf("providers take LABEL__tool in at most %d letters, digits, _ and -; a shorter label leaves more room", maxFunctionName),
		})
	}
}
