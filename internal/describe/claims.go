package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// stance is how a description stands towards an action.
type stance uint8

const (
	promised stance = iota
	denied
	mentioned  // in passing, as a purpose or a condition
	redirected // as something to do elsewhere
	wary       // just after a denial: reads are promised, and writes only mentioned
)

// claim is a list of verbs and the list of objects that they share.
type claim struct {
	stance stance
	verbs  []verb
	nouns  []noun
	tool   *capability // a tool that is named outright
	span   Span

	readOnly   bool // says "read-only" of its nouns, or of the whole server
	only       bool // excludes other actions
	onlyNouns  bool // excludes other objects
	exception  bool // qualifies what came before: "except", "but"
	partial    bool // a denial that holds only in some cases
	afterComma bool
	nounsFirst bool // "ticket creation", "tickets can be created"
}

type verb struct {
	action  *lexicon.Action
	form    lexicon.Form
	span    Span
	shaky   bool // it may be a noun: "order items"
	topic   bool // it names a subject more than a service: "project management", "product updates"
	implied bool // by "full access"
	enters  bool // "access", "connect"
	afterOf bool
}

// noun is a noun phrase.
type noun struct {
	key    string // see lexicon.Term.Key; "" if it stands for anything
	object *lexicon.Object
	facet  string   // the aspect of it that is meant: the status of a ticket
	owners []string // nouns that qualify it: the ticket of "ticket comments"
	span   Span

	plural, indefinite bool
	qualified          bool // by an adjective: closed tickets
}

func (c *claim) empty() bool { return len(c.verbs) == 0 && len(c.nouns) == 0 && c.tool == nil }

func (c *claim) writes() bool {
	return slices.ContainsFunc(c.verbs, func(v verb) bool { return v.action.Impact > lexicon.Reads })
}

func (c *claim) cover(s Span) {
	if c.span == (Span{}) {
		c.span = s
	}
	c.span = Span{min(c.span.Start, s.Start), max(c.span.End, s.End)}
}

// statement is one verb of a claim applied to one of its objects.
type statement struct {
	*claim
	verb
	noun noun
}

// maxStatements bounds the work on a description that is all lists.
const maxStatements = 1000

// statements spells claims out. A list of things with no verb offers access to them.
func statements(claims []*claim) []statement {
	var all []statement
	for _, c := range claims {
		verbs, nouns := c.verbs, c.nouns
		if len(verbs) == 0 && len(nouns) > 0 {
			verbs = []verb{{action: act("access")}}
		}
		if len(nouns) == 0 {
			nouns = []noun{{}}
		}
		for _, v := range verbs {
			for _, n := range nouns {
				if len(all) == maxStatements {
					return all
				}
				if v.action == act("run") && n.key == "order" || v.action.Family() == act("run") && slices.Contains(n.owners, "command") { // "exécuter une commande", "in a shell"
					n.object = lexicon.Lookup("command").Object
					n.key = n.object.Name
				}
				all = append(all, statement{c, settle(v, n, c), n})
			}
		}
	}
	return all
}

// settle decides between the meanings of a verb, now that its object is known.
func settle(v verb, n noun, c *claim) verb {
	if len(c.verbs) == 0 && !n.plural && (n.span == c.nouns[0].span || !c.nouns[0].plural) { // "team calendar" names the server
		v.topic = true
	}
	if len(c.verbs) == 0 && c.stance == denied && n.object.Is(lexicon.Code) { // "no shell commands"
		v.action = act("run")
	}
	if v.action != act("open") {
		return v
	}
	if n.key == "command" { // "open a shell"
		v.action = act("run")
		return v
	}
	creates := n.indefinite || c.stance == denied || v.form&(lexicon.Nominal|lexicon.Finite|lexicon.Gerund) != 0 ||
		slices.ContainsFunc(c.verbs, func(other verb) bool { return other.action != v.action && other.action.Impact > lexicon.Reads })
	if n.object.Is(lexicon.Opened) && creates {
		v.action = act("create")
	} else {
		v.action, v.topic = act("access"), true
	}
	return v
}

func act(name string) *lexicon.Action { return lexicon.Named(name) }
