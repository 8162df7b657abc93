package effect

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Deed is one thing that a tool does.
type Deed struct {
	Action *lexicon.Action // nil if no known verb says what
	Verb   string          // that verb, folded
	// Before and After are the other words of the name, on either side of its
	// verb. Those of the selector's value come After.
	Before, After []lexicon.Term
}

// Profile is the reading of a definition that [Of] rests on.
type Profile struct {
	Deeds     []Deed            // by its selector, its name or else its description; never empty
	Described []*lexicon.Action // by its description
	Summary   []lexicon.Term    // the first sentence of its description
	Arguments []string
	States    []*lexicon.Action // those that its status argument can record: close, if "closed" is a choice
	RunsCode  bool
	Language  lexicon.Language // of its name
}

// Study says what a tool does, in more detail than its effect.
func Study(tool *catalog.Tool) Profile {
	e := gather(tool)
	s := e.summary()
	p := Profile{Summary: s.first, Arguments: e.schema.properties.Names(), RunsCode: e.runsCode(), Language: e.name.language()}
	p.States = e.schema.states()
	before, after := e.name.nouns()
	for _, choice := range e.schema.selector.choices {
		head, tail := choice.nouns()
		for _, v := range choice.verbs {
			p.Deeds = append(p.Deeds, Deed{v.Action, v.word, slices.Concat(before, after), slices.Concat(head, tail)})
		}
	}
	verbs := e.name.verbs
	switch {
	case e.schema.selector.complete && (e.name.umbrella() || e.name.reads()):
		return p // the description may tell of choices that the operator removed
	case len(s.verbs) > 0 && (len(verbs) == 0 || !e.name.sure && e.name.reads() != s.reads()):
		verbs, before, after = s.verbs, nil, e.name.terms
	case len(s.verbs) > 0 && worstOf(verbs).Action.Family() == lexicon.Named("write"):
		verbs = slices.Concat(verbs, s.verbs)
	}
	for _, v := range verbs {
		p.Deeds = append(p.Deeds, Deed{v.Action, v.word, before, after})
	}
	for _, v := range s.verbs {
		p.Described = append(p.Described, v.Action)
	}
	if len(p.Deeds) == 0 {
		p.Deeds = []Deed{{After: after}}
	}
	return p
}

// runsCode reports whether the caller supplies SQL or code for the tool to run.
func (e *evidence) runsCode() bool {
	action := worstOf(e.name.verbs).Action
	runs := action == lexicon.Named("run") || action == lexicon.Named("query") || e.name.has("evaluate")
	if runs && (slices.ContainsFunc(e.name.terms, isCode) || e.name.has("code")) {
		return true
	}
	if e.name.writes() && !e.name.umbrella() {
		return false // create_view(sql) stores its SQL
	}
	runs = runs || action == nil || e.name.umbrella()
	for _, member := range e.schema.properties {
		switch argument := text.Fold(member.Name); argument {
		case "sql", "sql_query", "sqlquery", "cypher", "statement", "statements", "graphql", "script", "javascript":
			return true
		case "code", "command", "cmd":
			if property := rawjson.Split(member.Value); runs && action != nil && property.Get("enum") == nil {
				return true
			}
		case "query", "requete", "q":
			about := rawjson.Split(member.Value).Text("description") + " " + e.tool.Name
			if slices.ContainsFunc(lexicon.Terms(text.Words(text.Prefix(about, maxSummary))), isSQL) && action != lexicon.Named("search") {
				return true
			}
		}
	}
	if !runs && !e.name.has("query") && !slices.ContainsFunc(e.name.terms, isCode) {
		return false
	}
	s := e.summary()
	executes := slices.ContainsFunc(s.verbs, func(v verb) bool {
		return v.Action == lexicon.Named("run") ||
			strings.HasPrefix(v.word, "evaluat")
	})
	return executes && (slices.ContainsFunc(s.first, isCode) || e.name.has("query") && !e.name.reads()) ||
		e.name.has("query") && slices.ContainsFunc(s.first, isSQL)
}

func (n name) has(word string) bool {
	return slices.ContainsFunc(n.terms, func(t lexicon.Term) bool { return t.Text == word })
}

func isCode(t lexicon.Term) bool { return t.Object.Is(lexicon.Code) }

func isSQL(t lexicon.Term) bool { return t.Key() == "sql" }
