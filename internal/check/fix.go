package check

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// suggest gives an edit to each finding that a new description would settle.
func (r *run) suggest() {
	for _, s := range r.subjects {
		var faults []*Finding
		wrong := false
		for i := range r.findings {
			f := &r.findings[i]
			if f.Server != s.label || !s.isFirstOf(f.Profiles) {
				continue
			}
			switch f.Check {
			case overpromise().Name, contradiction().Name, vague().Name:
				faults, wrong = append(faults, f), true
			case undisclosed().Name, unstatedLimit().Name:
				faults = append(faults, f)
			}
		}
		if len(faults) == 0 || !s.isSettled() {
			continue
		}
		edit := &Edit{Description: s.redescribe(r.language(s), wrong)}
		if s.profile != nil {
			edit.Profile = s.profile.Name
		}
		for _, f := range faults {
			f.Edit = edit
		}
	}
}

func (s *subject) isFirstOf(profiles []string) bool {
	if s.profile == nil {
		return len(profiles) == 0
	}
	return len(profiles) > 0 && profiles[0] == s.profile.Name
}

// isSettled reports whether the visible tools are those that the operator means.
// While a typo or the lock hides one, it is the description that may be right.
func (s *subject) isSettled() bool {
	mistyped := slices.ContainsFunc(s.grant.Slips, func(slip policy.Slip) bool { return slip.Key == string(policy.RuleAllowed) && slip.IsLiteral() })
	held := slices.ContainsFunc(s.grant.Catalog.Tools, func(t *catalog.Tool) bool {
		_, d := s.grant.Explain(t.Name)
		return d.Rule == policy.RuleLock
	})
	return len(s.grant.Tools) > 0 && (s.grant.Description == "" || !mistyped && !held)
}

// redescribe returns a description that passes the checks. One that is true but
// incomplete is kept, and gains the fewest sentences that complete it.
func (s *subject) redescribe(language describe.Language, wrong bool) string {
	written := s.read().Rewrite(s.label, language)
	if wrong {
		return written
	}
	kept := s.grant.Description
	if !strings.ContainsAny(kept[len(kept)-1:], ".!?") {
		kept += "."
	}
	sentences := text.Sentences(written)
	for i := range slices.Backward(sentences) {
		longer := kept + " " + strings.Join(sentences[i:], "")
		r := s.read().Reread(longer)
		if len(r.Overpromises())+len(r.Contradictions())+len(r.Undisclosed()) == 0 && (r.StatesLimit() || !s.isNarrow()) {
			return longer
		}
	}
	return written
}

// language returns that of the subject's description, or else of the file's others.
func (r *run) language(s *subject) describe.Language {
	if language, known := languageOf(s.grant.Description); known {
		return language
	}
	var all strings.Builder
	for _, server := range r.Config.Servers {
		for _, scope := range Scopes(r.Config, server) {
			all.WriteString(scope.Description + "\n")
		}
	}
	if language, known := languageOf(all.String()); known {
		return language
	}
	return r.Language
}

// languageOf does not take a word or two, such as "CRM", as a sign of English.
func languageOf(prose string) (language describe.Language, known bool) {
	language = describe.Detect(prose)
	return language, language == describe.French || len(text.Words(prose)) > 2
}
