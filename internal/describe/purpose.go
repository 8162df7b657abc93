package describe

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Offer is what a set of tools can do, ready to be held against a purpose.
type Offer struct{ *catalogue }

// NewOffer studies the tools. None gets the benefit of the doubt that [Read] gives an allowed one.
func NewOffer(tools []Tool) *Offer {
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Allowed = false
	}
	return &Offer{study(tools)}
}

// RuledOut returns the tools that would contradict a purpose, were they allowed.
func (o *Offer) RuledOut(purpose string) map[string]bool {
	allowed := make([]*capability, len(o.tools))
	for i, c := range o.tools {
		allowed[i] = new(*c)
		allowed[i].Allowed = true
	}
	return catalogueOf(allowed).read(purpose).contradicting()
}

// Skill is what one tool does.
type Skill struct {
	Actions  []*lexicon.Action
	Objects  []string // see [lexicon.Term.Key]
	Generic  bool     // its objects may be of any kind: records, rows
	RunsCode bool
}

// Skills returns that of each tool, by name.
func (o *Offer) Skills() map[string]Skill {
	skills := make(map[string]Skill, len(o.tools))
	for _, c := range o.tools {
		skill := Skill{RunsCode: c.runsCode}
		for _, d := range c.deeds {
			if d.action != nil {
				skill.Actions = append(skill.Actions, d.action)
			}
			skill.Objects = append(skill.Objects, d.key)
			skill.Generic = skill.Generic || d.head.Object.Is(lexicon.Generic) || d.bare && d.action != act("read")
		}
		skills[c.Name] = skill
	}
	return skills
}

// Wish is one action on one kind of object, as a purpose asks for it or rules it out.
type Wish struct {
	Action *lexicon.Action
	Object string // its key; "" for any
	Words  string // the verb and the object, as they are written

	Refused bool
	Passing bool // it is only mentioned: "explain how to delete a contact"

	Exact []string // the tools that do this very thing
	Near  []string // those that may do: an update for "close"
	Alien bool     // no tool knows the object, so only generic ones fit
}

// Wishes reads a purpose, such as "look up and update contacts, but never delete
// them", as [AsOrder] returns it.
func (o *Offer) Wishes(purpose string) []Wish {
	r := o.read(asPromise(purpose))
	var wishes []Wish
	for _, s := range r.statements {
		if s.stance == promised && r.onlyEdits(s) {
			s.action = act("update")
		}
		n := r.needOf(s)
		// "Post a summary to a channel": what is sent is the model's own work.
		if n.alien && n.action.Family() == act("send") && slices.ContainsFunc(s.noun.owners, func(key string) bool { return r.heads[key] }) {
			n.keys, n.alien = nil, false
		}
		w := Wish{Action: n.action, Object: s.noun.key, Alien: n.alien, Refused: s.stance == denied || s.stance == redirected}
		w.Words = strings.TrimSpace(r.description[s.verb.span.Start:s.verb.span.End] + " " + r.description[s.noun.span.Start:s.noun.span.End])
		n.alien = false
		oneField := n.action == act("update") && n.noun.facet != "" // which to star or to archive does not change
		for _, c := range o.tools {
			if f := c.provides(n); f == exact {
				w.Exact = append(w.Exact, c.Name)
			} else if f == loose && !n.action.Doubtful && (!oneField || c.has(n.action)) {
				w.Near = append(w.Near, c.Name)
			}
		}
		w.Passing = s.stance != promised || s.shaky || s.topic || r.isOwnWork(s) || r.isSubjectMatter(s)
		wishes = append(wishes, w)
	}
	return wishes
}

// onlyEdits reports whether a verb of deleting may leave its object in place, as in
// "clean up tickets" and "clear the status of tickets". A purpose must be plain to get a delete.
func (r *Reading) onlyEdits(s statement) bool {
	return s.action == act("delete") && (s.noun.facet != "" || r.verbBegins(s, "clean", "netto"))
}

// asPromise makes an opening verb unmistakable: in a purpose, "refund payments" is no kind of payment.
func asPromise(purpose string) string {
	terms := lexicon.Terms(text.Words(purpose))
	if len(terms) < 2 {
		return purpose
	}
	lang := Detect(purpose)
	verb, next := terms[0].Verbs[lang], terms[1]
	if verb.Is(lexicon.Base) && (verb.Ambiguity != lexicon.MostlyNoun || next.IsPlural() || text.IsStopWord(next.Text)) {
		return [2]string{English: "Can ", French: "Permet de "}[lang] + purpose
	}
	return purpose
}

// isOwnWork reports whether the model makes the thing itself: to "write a summary
// of the tickets" or "build a list of contacts" changes nothing on a server.
func (r *Reading) isOwnWork(s statement) bool {
	written := slices.ContainsFunc(r.tokens, func(t token) bool {
		return t.Start >= s.verb.span.End && t.End <= s.noun.span.End &&
			(isAmong(t.Term, "list liste overview apercu") || slices.Contains([]string{"summary", "report", "chart"}, t.Key()))
	})
	makes := s.action == act("create") || s.action == act("write") || s.action == act("generate") || s.action == act("draft")
	switch {
	case makes && (s.noun.facet != "" || written):
		return true
	case s.action == act("generate"):
		return !s.noun.object.Is(lexicon.Made)
	}
	return s.action.Doubtful && s.action.Impact > lexicon.Reads && s.noun.key == ""
}

// isSubjectMatter reports whether an action is what the model is to look into, as
// in "report on contact deletion", and not what it is to do.
func (r *Reading) isSubjectMatter(s statement) bool {
	if s.form&(lexicon.Nominal|lexicon.Gerund) == 0 || s.form&lexicon.Base != 0 {
		return false
	}
	return slices.ContainsFunc(r.tokens, func(t token) bool {
		looks := t.verb.Is(lexicon.Base|lexicon.Finite) && t.verb.Action.Impact == lexicon.Reads
		return t.End <= s.verb.span.Start && (looks || isAmong(t.Term, "on about regarding sur concernant audit track monitor suivre surveiller"))
	})
}

func isAmong(t lexicon.Term, words string) bool {
	return slices.Contains(strings.Fields(words), t.Text)
}

// upkeep is an idiom whose object stands in its middle.
var upkeep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:keeps?|tenir|tient|garder|maintenir) ([^.,;]+?) (?:up.to.date|à jour)`)
})

// AsOrder drops an opening such as "a bot that" or "aider les agents à", after
// which a description would only mention an action.
func AsOrder(purpose string) string {
	purpose = strings.TrimSpace(text.Prefix(purpose, MaxDescription))
	lang := Detect(purpose)
	purpose = upkeep().ReplaceAllString(purpose, act("update").Verbs[lang][0]+" $1")
	terms := lexicon.Terms(text.Words(purpose))
	const longest = 7
	opened, bare := false, false
	for i, t := range terms[:min(len(terms), longest)] {
		verb := t.Verb(lang)
		switch {
		case i == 0 && isAmong(t, "help helps let allow i we aider aide permettre laisser je nous") || isAmong(t, "bot chatbot assistant agent robot") && !opened:
			opened, bare = true, isAmong(t, "help helps let")
		case isAmong(t, "not never no without how why cannot t ne n pas jamais sans pourquoi"):
			return purpose
		case opened && verb.Is(lexicon.Base|lexicon.Finite) && isAmong(terms[i-1], "to that which who can qui a de d pour veux voulons"),
			bare && verb.Is(lexicon.Base) && verb.Ambiguity != lexicon.MostlyNoun:
			return purpose[t.Start:]
		case verb.Is(lexicon.Base) && verb.Ambiguity == lexicon.OnlyVerb:
			return purpose
		}
	}
	return purpose
}
