package suggest

import (
	"cmp"
	"slices"

	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// cut says how many of a ranking's tools are taken: at most so many, each with this share of the best score.
type cut struct {
	most  int
	share float64
}

// best ranks names, the plainest first among equals.
func (c *chooser) best(names []string, by scores, limit cut) []string {
	score := func(name string) float64 { return by[tool{c.server.Label, name}] }
	ranked := slices.SortedStableFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(score(b), score(a)), len(a)-len(b))
	})
	for i, name := range ranked {
		if i == limit.most || score(name) < limit.share*score(ranked[0]) {
			return ranked[:i]
		}
	}
	return ranked
}

// focused lowers the scores of the tools whose names stray from the purpose.
func (c *chooser) focused(names []string, by scores) scores {
	const least = 0.05 // so that straying counts among tools that match no word
	lowered := make(scores, len(names))
	for _, name := range names {
		t := tool{c.server.Label, name}
		lowered[t] = (least + by[t]) / float64(1+2*c.strays(name))
	}
	return lowered
}

// strays counts the words of a tool's name, its verb and object aside, that the
// purpose does not account for: the sprint of get_sprint_issues.
func (c *chooser) strays(name string) (n int) {
	skill := c.skills[name]
	for _, t := range nameTerms(name) {
		action := t.Verb(lexicon.English).Action
		isVerb := slices.Contains(skill.Actions, action) || action.Family() == lexicon.Named("read") && t.Object == nil
		if !isVerb && !c.familiar[t.Key()] && !text.IsStopWord(t.Text) && !slices.Contains(skill.Objects, t.Key()) {
			n++
		}
	}
	return n
}

func nameTerms(name string) []lexicon.Term {
	return lexicon.Terms(text.Identifier(text.Prefix(name, 128)))
}

// familiarWords are the purpose's own, the fields through which its actions are
// done, and a prefix that many of the server's tools share.
func familiarWords(s Server, purpose string, wishes []describe.Wish) map[string]bool {
	familiar := map[string]bool{}
	for _, t := range lexicon.Terms(text.Words(purpose + ", " + s.Label + ", all")) {
		familiar[t.Key()] = true
	}
	for _, w := range wishes {
		for _, cue := range w.Action.Cues {
			familiar[cue] = familiar[cue] || asksForChange(w)
		}
	}
	starts := map[string]int{}
	for _, name := range s.Grant.Names() {
		if terms := nameTerms(name); len(terms) > 1 {
			key := terms[0].Key()
			starts[key]++
			familiar[key] = familiar[key] || starts[key] > 1 && 3*starts[key] > len(s.Grant.Tools)
		}
	}
	return familiar
}
