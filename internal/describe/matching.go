package describe

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// fit is how well a tool answers a statement.
type fit uint8

const (
	none  fit = iota
	loose     // it may do: an update tool for "assign"
	exact
)

// need is a statement in the terms of one catalogue.
type need struct {
	action  *lexicon.Action
	noun    noun
	keys    []string // what the catalogue calls the object; empty for any object
	near    []string // objects that might be meant instead
	alien   bool     // the object is one that no tool mentions
	guessed bool     // the keys are those of its owner: the customer of "a customer's plan"
	adds    bool     // "add labels", which need not create any
}

func (r *Reading) needOf(s statement) need {
	n := need{action: s.action, noun: s.noun}
	switch {
	case n.action == act("change"):
		n.action = act("update")
	case n.action == act("generate") && s.stance == denied && r.heads[s.noun.key]: // "makes no commits"
		n.action = act("create")
	}
	asksQuery := n.action.Family() == act("run") && s.noun.key == "query" ||
		n.action == act("query") && s.stance == denied && (s.noun.key == "" || s.noun.key == "row" || s.noun.object.Is(lexicon.Generic))
	if asksQuery && slices.ContainsFunc(r.tools, (*capability).executesSQL) {
		n.action, n.noun.key, n.noun.object = act("run"), "sql", lexicon.Lookup("sql").Object
		s.noun = n.noun
	}
	n.adds = s.noun.key == "label" && r.verbBegins(s, "add", "ajout")
	object := s.noun.object
	if object != nil {
		for _, near := range object.Near {
			if r.heads[near.Name] {
				n.near = append(n.near, near.Name)
			}
		}
	}
	owner := slices.IndexFunc(s.noun.owners, func(key string) bool { return r.heads[key] })
	switch {
	case s.noun.key == "" && r.heads[s.noun.facet] && n.action.Impact == lexicon.Reads:
		n.keys = []string{s.noun.facet}
	case s.noun.key == "":
		n.alien = s.noun.facet != "" && n.action.Family() != act("update")
	case r.heads[s.noun.key], n.runsCode():
		n.keys = []string{s.noun.key}
	case object.Is(lexicon.Generic):
	case len(n.near) > 0:
		n.keys, n.near = n.near, nil
	case owner >= 0 && n.action.Family() == act("update"):
		n.keys, n.noun.facet, n.guessed = []string{s.noun.owners[owner]}, s.noun.key, true
	default:
		n.keys, n.alien = []string{s.noun.key}, true
	}
	return n
}

// keysIn returns those of the words in a span, less its articles and its "of".
func (r *Reading) keysIn(span Span) (keys []string) {
	for _, t := range r.tokens {
		if t.Start >= span.Start && t.End <= span.End && !t.is(determiner|of|punctuation) {
			keys = append(keys, t.Key())
		}
	}
	return keys
}

// verbBegins tells apart the verbs of one action, in any of their forms.
func (r *Reading) verbBegins(s statement, stems ...string) bool {
	verb := text.Fold(r.description[s.verb.span.Start:s.verb.span.End])
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.HasPrefix(verb, stem) })
}

// runsCode reports whether the need is to run SQL, commands or scripts.
func (n need) runsCode() bool {
	return n.action.Family() == act("run") && n.noun.object.Is(lexicon.Code)
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(key string) bool { return slices.Contains(b, key) })
}

// provides says how well a tool meets a need. An allowed tool gets the benefit
// of every doubt, and a hidden one of none.
func (c *capability) provides(n need) fit {
	if n.runsCode() && (c.executes() || c.Allowed && (c.has(act("query")) || c.has(act("run")))) {
		return exact
	}
	if c.runsCode && c.Effect.Effect != effect.Read {
		switch {
		case c.Allowed || n.noun.object.Is(lexicon.Code) || n.noun.key == "query":
			return exact
		case isBasic(n.action):
			return loose
		}
	}
	best := none
	for _, d := range c.deeds {
		best = max(best, min(c.actionFit(n, d), c.objectFit(n, d)), c.indirectFit(n, d))
	}
	if c.Allowed && best == loose && n.action.Impact == lexicon.Reads && c.isNamedForCompound(n.noun) { // "storage accounts"
		return exact
	}
	return best
}

// isNamedForCompound reports whether a noun has owners, and the tool's name holds it and them.
func (c *capability) isNamedForCompound(n noun) bool {
	return len(n.owners) > 0 && c.isNamedFor(n.key) && c.isNamedFor(n.owners...)
}

// isBasic reports whether a is an action that can be promised in no other sense.
func isBasic(a *lexicon.Action) bool {
	return a == act("create") || a == act("update") || a == act("delete") || a == act("write")
}

func (c *capability) actionFit(n need, d deed) fit {
	a := n.action
	switch {
	case a == d.action, !d.made && c.isDescribedAs(n, d):
		return exact
	case d.action == nil && c.Allowed:
		return exact
	case d.action == nil:
		return none
	case a.Impact == lexicon.Reads:
		return c.readFit(a, d)
	case !d.writes():
		return fitIf(slices.Contains(a.Like, d.action) || c.Allowed && slices.Contains(a.Like, d.action.Family()) ||
			a.Doubtful && c.Allowed && (len(n.keys) == 0 || n.noun.key == "query" || n.noun.key == "report" || c.runsCode), loose)
	case a.Family() == act("write"), (a == act("save") || a == act("generate") ||
		a.Family() == act("run") && d.action.Family() == act("run")) && slices.Contains(a.Like, d.action):
		return exact
	case d.action == act("manage") && len(c.deeds) == 1 && c.Allowed:
		return exact
	case d.action == act("update") && c.Allowed &&
		(overlap(a.Cues, c.arguments) || overlap(a.Cues, c.objects) || overlap(a.Cues, c.extras) || overlap(a.Cues, d.others) ||
			c.takesFieldAmong(a.Cues)):
		return exact
	case a == act("move") && d.action == act("transition") && c.Allowed && !slices.ContainsFunc(n.noun.owners, isPlace):
		return exact
	case a == act("generate") && c.Allowed && slices.Contains(n.keys, d.key): // "make requests"
		return exact
	case a == act("approve") && d.key == "review" && c.Allowed:
		return exact
	case a == act("update") && d.action.KindOf == a && n.noun.facet != "" && slices.Contains(d.action.Cues, n.noun.facet):
		return exact
	}
	related := slices.Contains(a.Like, d.action) || d.action == act("manage") ||
		a.KindOf == d.action && (a.Makes == nil || d.action != act("create")) && (c.Allowed || len(a.Cues) > 0) ||
		d.action.KindOf == a && a != act("create")
	return fitIf(related, loose)
}

// isPlace tells a move to a project from one through a workflow.
func isPlace(key string) bool {
	return lexicon.Lookup(key).Object.Is(lexicon.Container) || key == "sprint" || key == "backlog"
}

// takesFieldAmong reports whether the tool has one argument for all its fields, and tells of one of these.
func (c *capability) takesFieldAmong(fields []string) bool {
	return slices.Contains(c.arguments, "field") &&
		slices.ContainsFunc(fields, func(field string) bool { return text.Mention(string(c.InputSchema), field) >= 0 })
}

// isDescribedAs reports whether the tool's description has the verb that its
// name lacks, as in move_file: "Move or rename a file".
func (c *capability) isDescribedAs(n need, d deed) bool {
	sameObject := n.action.Impact == lexicon.Reads || len(n.keys) == 0 || len(c.objects) == 0 || overlap(n.keys, c.objects)
	return slices.Contains(c.described, n.action) && sameObject && (c.Allowed || d.action.Family() == n.action.Family())
}

func (c *capability) readFit(a *lexicon.Action, d deed) fit {
	switch {
	case d.writes():
		return fitIf(c.Allowed && (a == act("access") || d.action.Doubtful || d.action == act("manage")), exact)
	case a == act("export"):
		return fitIf(d.action == act("download"), exact)
	case a == act("download"):
		return max(loose, fitIf(d.action == act("export"), exact))
	case a == act("search") || a == act("list"):
		finds := d.many || slices.Contains(a.Like, d.action) ||
			slices.Contains(c.described, act("list")) || slices.Contains(c.described, act("search"))
		return max(loose, fitIf(finds, exact))
	}
	return exact
}

func fitIf(condition bool, f fit) fit {
	if condition {
		return f
	}
	return none
}

func (c *capability) objectFit(n need, d deed) fit {
	reads := n.action.Impact == lexicon.Reads
	whole := n.action == act("create") || n.action == act("delete")
	switch {
	case len(n.keys) == 0:
		return exact
	case slices.Contains(n.keys, d.key):
		return max(loose, fitIf(d.into == nil || !whole || slices.Contains(n.noun.owners, d.into.Name), exact))
	case slices.Contains(n.near, d.key) && slices.Contains(n.noun.owners, d.key) && c.Allowed: // "user profiles"
		return exact
	case d.made:
		return none
	case !c.Allowed && reads && d.key == "history" && overlap(n.keys, c.objects):
		return exact
	case !c.Allowed:
		return fitIf(d.generic() && (!reads || n.action == act("export")) && !n.alien ||
			!reads && !whole && (overlap(n.keys, d.others) || slices.Contains(n.near, d.key)), loose)
	case d.generic() && reads && n.noun.key == "comment" && !n.alien && !c.mentions("comment"):
		return none
	case d.generic() && (!whole || !n.noun.object.Is(lexicon.Container)), overlap(n.keys, c.objects), c.runsCode, reads && d.bare && d.action != act("analyse"):
		return exact
	case reads:
		return c.readsObject(n, d)
	}
	return fitIf(slices.Contains(n.near, d.key) ||
		!whole && (overlap(n.keys, d.others) || overlap(n.keys, c.context) || overlap(n.keys, c.extras)), loose)
}

// readsObject says how well a tool shows an object other than its own.
func (c *capability) readsObject(n need, d deed) fit {
	browses := n.action != act("search") && n.action != act("list")
	inside := n.noun.object.Is(lexicon.Container) && (overlap(n.keys, c.context) || overlap(n.keys, c.arguments) || !n.noun.plural)
	switch {
	case (n.noun.key == "code" || n.noun.key == "documentation") && browses && slices.Contains(n.near, d.key):
		return exact
	case overlap(n.keys, c.extras), browses && (inside || overlap(n.keys, d.others)):
		return exact
	case slices.Contains(n.noun.owners, d.key) && n.noun.key == "history":
		return loose
	}
	return fitIf(slices.Contains(n.near, d.key) || overlap(n.keys, d.others), loose)
}

// indirectFit finds the tools that do the same thing under another verb.
func (c *capability) indirectFit(n need, d deed) fit {
	if !d.writes() {
		return none
	}
	// To comment on a ticket is to create a comment.
	if made := n.action.Makes; made != nil &&
		(d.action.Family() == act("create") || d.action.Family() == act("send") || d.action == act("update") && made.Name == "label") {
		isMade := func(o *lexicon.Object) bool { return o.Name == d.key }
		switch {
		case isMade(made) || made.Name == "label" && slices.Contains(d.others, "label"):
			return max(loose, fitIf(len(n.keys) == 0 || overlap(n.keys, d.others) || len(d.others) == 0 ||
				c.Allowed && !overlap(d.others, []string{"pull request", "issue"}), exact))
		case slices.ContainsFunc(made.Near, isMade):
			return max(loose, fitIf(c.Allowed && slices.Contains(c.objects, made.Name), exact))
		}
	}
	if d.into != nil && c.Allowed && n.noun.key == "member" && n.action == act("update") {
		return exact
	}
	// To add a label to a ticket is to update the ticket.
	if c.Allowed && d.action.Family() == act("update") && n.action.Impact > lexicon.Reads &&
		(slices.Contains(n.noun.owners, d.key) || n.adds && len(n.noun.owners) == 0 && slices.Contains(c.arguments, n.noun.key)) {
		return max(loose, fitIf(slices.Contains(c.arguments, n.noun.key) ||
			slices.Contains(c.objects, n.noun.key) || slices.Contains(d.others, n.noun.key), exact))
	}
	return none
}
