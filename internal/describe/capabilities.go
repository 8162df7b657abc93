package describe

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// capability is what one tool can do, in the terms of the lexicon.
type capability struct {
	Tool
	deeds     []deed
	described []*lexicon.Action
	states    []*lexicon.Action // see [effect.Profile]
	runsCode  bool

	// Keys of the nouns in its description and arguments.
	objects   []string // "Get a file or a folder"
	extras    []string // "with its comments"
	context   []string // "in a repository"
	arguments []string
	named     []string // of every word of its name
}

// deed is an action on an object.
type deed struct {
	action *lexicon.Action // nil if it is not known
	verb   string          // the tool's own word for it
	head   lexicon.Term    // the zero Term if the tool does not say
	lang   Language        // of the tool's name
	key    string
	others []string        // the other nouns of the name
	into   *lexicon.Object // the group of add_user_to_group
	many   bool
	bare   bool // the name is only a verb, such as "search"
	made   bool // implied by another deed: commenting creates a comment
}

// generic reports whether the deed may be about any kind of object.
func (d deed) generic() bool {
	return d.key == "" && d.action != act("analyse") || d.head.Object.Is(lexicon.Generic)
}

func (d deed) writes() bool { return d.action != nil && d.action.Impact > lexicon.Reads }

func (c *capability) writes() bool {
	return c.Effect.Effect == effect.Write || c.Effect.Effect == effect.Destructive
}

// has reports whether the tool's name or description gives it an action.
func (c *capability) has(a *lexicon.Action) bool {
	return slices.Contains(c.described, a) || slices.ContainsFunc(c.deeds, func(d deed) bool { return d.action == a })
}

// isNamedFor reports whether all these words are in the tool's name.
func (c *capability) isNamedFor(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(c.named, key) })
}

// mentions reports whether a noun is in the tool's name, first sentence or arguments.
func (c *capability) mentions(key string) bool {
	return slices.ContainsFunc([][]string{c.named, c.objects, c.extras, c.context, c.arguments}, func(keys []string) bool { return slices.Contains(keys, key) })
}

// executes leaves out the tools that take code only to explain it.
func (c *capability) executes() bool { return c.runsCode && c.deeds[0].action != act("analyse") }

func (c *capability) executesSQL() bool {
	return c.executes() && (c.mentions("sql") || c.mentions("query"))
}

// surelyWrites leaves out the tools that only might: start_search, generate_report,
// or a get_issue on a server that marks every tool destructive.
func (c *capability) surelyWrites() bool {
	return c.writes() && (c.Effect.Certain || c.runsCode ||
		slices.ContainsFunc(c.deeds, func(d deed) bool { return d.writes() && !d.action.Doubtful }))
}

// catalogue is what a server's tools can do.
type catalogue struct {
	tools  []*capability
	byName map[string]*capability
	heads  map[string]bool // the objects that tools act on
}

func study(tools []Tool) *catalogue {
	prefixes := serverPrefixes(tools)
	all := make([]*capability, len(tools))
	for i, tool := range tools {
		all[i] = studyOne(tool, prefixes)
	}
	return catalogueOf(all)
}

func catalogueOf(tools []*capability) *catalogue {
	all := &catalogue{tools, make(map[string]*capability, len(tools)), map[string]bool{}}
	for _, c := range tools {
		all.byName[c.Name] = c
		for _, d := range c.deeds {
			all.heads[d.key] = d.key != ""
		}
	}
	return all
}

func (c *catalogue) allowsOnlyReads() bool {
	return !slices.ContainsFunc(c.tools, func(tool *capability) bool { return tool.Allowed && tool.Effect.Effect != effect.Read })
}

// serverPrefixes finds the "jira" of jira_get_issue: a word that is no object
// and starts several names.
func serverPrefixes(tools []Tool) map[string]bool {
	counts := map[string]int{}
	for _, tool := range tools {
		if words := text.Identifier(text.Prefix(tool.Name, 64)); len(words) > 1 {
			if object := lexicon.Lookup(words[0].Text).Object; object == nil || object.Name == "wiki" || object.Name == "browser" {
				counts[words[0].Text]++
			}
		}
	}
	prefixes := map[string]bool{}
	for word, count := range counts {
		prefixes[word] = count > 1 && count*2 > len(tools)
	}
	return prefixes
}

func studyOne(tool Tool, prefixes map[string]bool) *capability {
	profile := effect.Study(tool.Tool)
	c := &capability{Tool: tool, described: profile.Described, states: profile.States, runsCode: profile.RunsCode}
	subject := c.readSummary(profile.Summary)
	for _, term := range lexicon.Terms(text.Identifier(text.Prefix(tool.Name, 128))) {
		c.named = append(c.named, term.Key())
	}
	for _, argument := range profile.Arguments {
		for _, term := range lexicon.Terms(text.Identifier(text.Prefix(argument, 64))) {
			c.arguments = append(c.arguments, term.Key())
		}
	}
	for _, source := range profile.Deeds {
		isPrefix := func(t lexicon.Term) bool { return prefixes[t.Text] }
		d := deedOf(slices.DeleteFunc(slices.Clone(source.Before), isPrefix), slices.DeleteFunc(slices.Clone(source.After), isPrefix), profile.Language)
		d.action, d.verb, d.bare = source.Action, source.Verb, len(source.Before)+len(source.After) == 0
		if d.key == "" && subject.Text != "" {
			d.head, d.key, d.many = subject, subject.Key(), subject.IsPlural()
		}
		c.add(d)
	}
	if c.writes() && tool.Effect.Certain && !slices.ContainsFunc(c.deeds, func(d deed) bool { return d.writes() || d.action == nil }) {
		d := c.deeds[0]
		d.action = act("manage")
		c.deeds = append(c.deeds, d)
	}
	return c
}

// add records a deed, and those that it implies.
func (c *capability) add(d deed) {
	with := func(action *lexicon.Action) deed { implied := d; implied.action = action; return implied }
	switch {
	case c.Effect.Effect == effect.Read && (d.action == nil || d.writes()):
		c.described = append(c.described, d.action)
		if d.action = act("read"); slices.Contains(c.named, "search") { // start_search
			d.action = act("search")
		}
	case d.action == act("change"):
		d.action = act("update")
	case d.action == act("open") && d.head.Object.Is(lexicon.Opened):
		d.action = act("create")
	case d.action == act("save") || d.action == act("write") && !c.runsCode:
		c.deeds = append(c.deeds, with(act("create")), with(act("update")))
	}
	c.deeds = append(c.deeds, d)
	if d.action != nil && d.action.Makes != nil {
		made := deed{action: act("create"), key: d.action.Makes.Name, others: append(slices.Clip(d.others), d.key), made: true}
		made.head.Object = d.action.Makes
		if d.action.Family() == act("send") {
			made.action = act("send")
		}
		c.deeds = append(c.deeds, made)
	}
}

// deedOf finds the object in the words on either side of a name's verb.
func deedOf(before, after []lexicon.Term, lang Language) deed {
	d := deed{lang: lang}
	if i := slices.IndexFunc(after, func(t lexicon.Term) bool { return rolesOf(t)&(towards|preposition|of) != 0 }); i >= 0 {
		rest := headOf(after[i+1:], lang)
		if slices.Contains([]string{"to", "from"}, after[i].Text) && rest.Object.Is(lexicon.Container) {
			d.into = rest.Object
		}
		d.others = keys(after[i+1:])
		if after = after[:i]; headOf(after, lang).Text == "" && headOf(before, lang).Text == "" {
			after = []lexicon.Term{rest} // reply_to_thread
		}
	}
	first, second := headOf(before, lang), headOf(after, lang)
	scope := second.Object.Is(lexicon.Container) && !second.Plural && first.Object != nil && !first.Object.Is(lexicon.Container)
	d.head = second
	if second.Text == "" || scope || second.Object.Is(lexicon.Facet) && first.Text != "" {
		d.head = first
	}
	if d.head.Text != "" {
		d.key, d.many = d.head.Key(), d.head.IsPlural()
	}
	d.others = slices.DeleteFunc(slices.Concat(keys(before), keys(after), d.others), func(key string) bool { return key == d.key })
	return d
}

// headOf returns the main noun among the words of a name, or the zero Term.
func headOf(terms []lexicon.Term, lang Language) (head lexicon.Term) {
	rank := func(t lexicon.Term) int {
		switch {
		case t.Key() == "detail" || t.Key() == "id" || t.Object == nil && !isNoun(t):
			return 0
		case t.Object.Is(lexicon.Facet):
			return 1
		case t.Object.Is(lexicon.Generic):
			return 2
		}
		return 3
	}
	best := 0
	for _, t := range terms {
		if r := rank(t); r > best || r == best && r > 0 && lang == English {
			head, best = t, r
		}
	}
	return head
}

// isNoun guesses at a word that the lexicon does not list as an object.
func isNoun(t lexicon.Term) bool {
	return len(t.Text) > 1 && rolesOf(t)&^means == 0 && !text.IsStopWord(t.Text) && !strings.HasSuffix(t.Text, "ed") &&
		!t.Verbs[English].Is(lexicon.Base) &&
		!slices.Contains([]string{"latest", "force", "pending", "raw", "batch", "global", "self", "recent", "csv", "semantic", "hybrid", "complex", "advanced"}, t.Text)
}

func rolesOf(t lexicon.Term) role {
	roles, _ := grammar().Longest([]text.Word{t.Word})
	return roles[English] | roles[French]
}

func keys(terms []lexicon.Term) []string {
	var all []string
	for _, t := range terms {
		if t.Object != nil || isNoun(t) {
			all = append(all, t.Key())
		}
	}
	return all
}

// readSummary sorts the nouns of a tool's first sentence by the preposition
// before them, and returns the first object.
func (c *capability) readSummary(terms []lexicon.Term) (subject lexicon.Term) {
	var criteria []string
	list := &c.objects
	for i, t := range terms {
		roles := rolesOf(t)
		switch {
		case i == 0 && t.Verb(English).Action != nil:
		case t.Text == "by" || t.Text == "par" || t.Text == "matching":
			list = &criteria
		case slices.Contains([]string{"with", "including", "avec", "its", "their", "ses", "leurs", "returns", "returning"}, t.Text):
			list = &c.extras
		case roles&of != 0 && (subject.Text == "" || list != &c.objects):
		case roles&(towards|preposition|of|relative|condition) != 0 && t.Text != "a" &&
			(subject.Text != "" || len(c.objects) > 0 && !terms[i-1].Object.Is(lexicon.Facet)):
			list = &c.context
		case t.Object == nil && !isNoun(t):
		case list == &c.objects && i+1 < len(terms) && terms[i+1].Object != nil &&
			!terms[i+1].Object.Is(lexicon.Facet|lexicon.Generic) && terms[i+1].Start == t.End+1:
			c.context = append(c.context, t.Key())
		default:
			*list = append(*list, t.Key())
			if list == &c.objects && subject.Text == "" && t.Object != nil &&
				!t.Object.Is(lexicon.Facet|lexicon.Generic) && t.Key() != "query" {
				subject = t
			}
		}
	}
	return subject
}
