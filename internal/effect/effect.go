// Package effect says what calling a tool does to the system behind it.
package effect

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// Effect is the worst that a tool can do.
type Effect string

// The effects, spelled as in tamis.yaml and in reports.
const (
	Unknown     Effect = "unknown"
	Read        Effect = "read"
	Write       Effect = "write"
	Destructive Effect = "destructive"
)

// Verdict is an effect and the evidence for it.
type Verdict struct {
	Effect Effect
	// Certain is false where Effect is only likely. read_only admits a tool
	// only if it is a certain Read.
	Certain bool
	Reason  string // a clause, such as "its author marks it read-only"
}

// Of classifies a tool. stated is the operator's word, or "" if there is none.
// The verdict follows the tool's input schema, so narrowing a method enum can
// lower it. narrowed names the arguments whose values the operator limits: a
// method so limited to plain reads outweighs the name and the hints.
func Of(tool *catalog.Tool, stated Effect, narrowed ...string) Verdict {
	if stated != "" {
		return Verdict{stated, true, "the config says so"}
	}
	e := gather(tool)
	if s := e.schema.selector; slices.Contains(narrowed, s.argument) && s.onlyReads() && !e.runsCode() && e.schema.writingOption().Action == nil {
		return Verdict{Read, true, fmt.Sprintf("its %s argument is limited to reads", s.argument)}
	}
	if verdict, ok := e.bySelector(); ok {
		return verdict
	}
	switch {
	case tool.ReadOnly == catalog.Yes && tool.Destructive == catalog.Yes && !e.name.reads():
		return Verdict{Destructive, false, "its author marks it both read-only and destructive"}
	case tool.ReadOnly == catalog.Yes:
		return e.hintedRead()
	case tool.ReadOnly == catalog.No || tool.Destructive == catalog.Yes:
		return e.hintedWrite()
	}
	return e.unhinted()
}

// evidence is what a definition says, apart from its hints.
type evidence struct {
	tool   *catalog.Tool
	name   name
	schema schema
	read   *summary // nil until it is needed
}

func gather(tool *catalog.Tool) *evidence {
	e := &evidence{tool: tool}
	e.name = parseName(tool.Name, e.confirmed)
	e.schema = parseSchema(tool.InputSchema, e.name)
	return e
}

// confirmed returns the verb of a name that the description uses too.
func (e *evidence) confirmed(candidates []verb, likeliest verb) verb {
	for _, described := range e.summary().verbs {
		if i := slices.IndexFunc(candidates, func(v verb) bool { return v.Action == described.Action }); i >= 0 {
			return candidates[i]
		}
	}
	return likeliest
}

func byVerb(source string, v verb, certain bool) Verdict {
	effects := [...]Effect{lexicon.Reads: Read, lexicon.Writes: Write, lexicon.Destroys: Destructive}
	return Verdict{effects[v.Action.Impact], certain, fmt.Sprintf("its %s says %q", source, v.word)}
}

// bySelector judges a tool that does one of several things, as an argument says.
func (e *evidence) bySelector() (Verdict, bool) {
	s := e.schema.selector
	worst := worstOf(s.verbs())
	named := worstOf(e.name.verbs)
	if worst.Action == nil || e.name.sure && !e.name.umbrella() && named.impact() > worst.impact() {
		return Verdict{}, false
	}
	verdict := byVerb(s.argument+" argument", worst, !worst.Action.Doubtful)
	switch {
	case worst.impact() == lexicon.Destroys:
		return verdict, true
	case worst.impact() == lexicon.Reads:
		verdict.Certain = false
		return verdict, s.complete && e.tool.ReadOnly != catalog.Yes && !e.name.reads() && !e.runsCode()
	case worst.Action.Doubtful && e.tool.ReadOnly == catalog.Yes:
		return Verdict{}, false
	}
	return verdict, s.complete || e.tool.Destructive != catalog.Yes
}

func (e *evidence) hintedRead() Verdict {
	worst := worstOf(e.name.verbs)
	if e.name.writes() && (e.name.sure || e.summary().writes() || e.tool.Description == "" && !e.name.endsInFacet()) {
		verdict := byVerb("name", worst, false)
		verdict.Reason += ", though its author marks it read-only"
		return verdict
	}
	return Verdict{Read, true, "its author marks it read-only"}
}

func (e *evidence) hintedWrite() Verdict {
	// Some SDKs publish these hints for every tool whose author set none.
	certain := !e.name.reads()
	if e.tool.Destructive == catalog.Yes {
		return Verdict{Destructive, certain, "its author marks it destructive"}
	}
	if verdict := e.unhinted(); verdict.Effect == Destructive {
		return verdict
	}
	return Verdict{Write, certain, "its author says that it is not read-only"}
}

func (e *evidence) unhinted() Verdict {
	named, summary := worstOf(e.name.verbs), e.summary()
	described := worstOf(summary.verbs)
	informs := e.name.endsInFacet() && (named.Action == nil || named.Ambiguity == lexicon.MostlyNoun)
	switch {
	case e.runsCode():
		return e.byCode(summary)
	case named.writes() && e.name.sure && !named.Action.Doubtful:
		if e.name.umbrella() && described.impact() == lexicon.Destroys {
			return byVerb("description", described, false)
		}
		return byVerb("name", named, true)
	case e.name.computes() && !summary.changes():
		return Verdict{Read, false, "its name says that it works out an answer"}
	case described.writes() && (!described.Action.Doubtful || !e.name.reads() && !informs):
		return byVerb("description", described, false)
	case e.name.reads():
		return e.namedRead(named, summary)
	case summary.reads():
		return byVerb("description", described, false)
	case informs:
		return Verdict{Read, false, "its name is that of a piece of information"}
	case named.Action != nil:
		return byVerb("name", named, false)
	}
	return Verdict{Unknown, false, "nothing says what it does"}
}

func (e *evidence) namedRead(named verb, s summary) Verdict {
	if option := e.schema.writingOption(); option.Action != nil {
		return byVerb("schema", option, false)
	}
	confirmed := e.name.prefixed && len(s.verbs) > 0 && s.verbs[0].at == 0 && s.verbs[0].Action == named.Action
	verdict := byVerb("name", named, (e.name.sure || confirmed) && !named.Action.Doubtful)
	if doubt := e.doubt(s); doubt != "" {
		verdict.Certain, verdict.Reason = false, verdict.Reason+", but "+doubt
	}
	return verdict
}

// byCode judges a tool that runs SQL or code, which only a hint can make a certain read.
func (e *evidence) byCode(s summary) Verdict {
	named := worstOf(e.name.verbs)
	switch {
	case s.mentions("read only", "readonly", "lecture seule", "select query", "select queries", "read cypher") && !e.name.writes():
		return Verdict{Read, false, "it runs queries, which its description says only read"}
	case e.name.writes() || s.mentions("any", "arbitrary", "arbitraire", "delete", "drop", "insert", "shell", "terminal"):
		return Verdict{Destructive, false, "it runs whatever SQL or code it is given"}
	case named.Action == lexicon.Named("query") && (e.name.has("log") || e.name.has("logs") || e.name.has("metrics")):
		return Verdict{Read, false, "it runs queries, on logs or metrics"}
	case named.Action == lexicon.Named("analyse") && s.reads() && !e.name.has("evaluate"):
		return Verdict{Read, false, "it analyses SQL or code, and may run it"}
	}
	return Verdict{Unknown, false, "it runs whatever SQL or code it is given"}
}
