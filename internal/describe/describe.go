// Package describe reads what a server's description claims, in French or
// English, and holds it against the server's tools. It also writes descriptions.
//
// A description becomes tokens, then claims (verbs and their objects, promised
// or denied). A tool becomes a capability (actions on objects). The checks match
// the two, and stay silent wherever either is unclear.
package describe

import (
	"slices"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Language is the language of a description.
type Language = lexicon.Language

// The languages.
const (
	English = lexicon.English
	French  = lexicon.French
)

// MaxDescription is how many bytes of a description are read.
const MaxDescription = 32 << 10

// Tool is a tool and what the operator's scope makes of it.
type Tool struct {
	*catalog.Tool
	Effect  effect.Verdict
	Allowed bool
}

// Span is a range of bytes of the description.
type Span struct{ Start, End int }

// Mismatch is a place where the description and the tools disagree.
type Mismatch struct {
	Span    Span
	Tools   []string
	Message string // one plain sentence in English, in lower case and with no full stop
}

// Reading is a description held against a catalogue. It is immutable.
type Reading struct {
	description string
	tokens      []token
	claims      []*claim
	statements  []statement
	tools       []*capability
	heads       map[string]bool // the objects that tools act on
}

// Read reads a description. tools is the whole catalogue, hidden tools
// included; those may have only a name.
func Read(description string, tools []Tool) *Reading { return read(description, study(tools)) }

func read(description string, tools []*capability) *Reading {
	r := &Reading{description: text.Prefix(description, MaxDescription), tools: tools, heads: map[string]bool{}}
	byName := make(map[string]*capability, len(tools))
	for _, c := range tools {
		byName[c.Name] = c
		for _, d := range c.deeds {
			r.heads[d.key] = d.key != ""
		}
	}
	r.tokens = tokenise(r.description, byName)
	r.claims = parse(slices.Clone(r.tokens))
	r.statements = statements(r.claims)
	return r
}

// Undisclosed returns the allowed tools that write or destroy although the
// description says nothing of the kind. Those that it denies outright are left
// to [Reading.Contradictions].
func (r *Reading) Undisclosed() []string {
	settled := map[string]bool{}
	for _, m := range r.Contradictions() {
		for _, tool := range m.Tools {
			settled[tool] = true
		}
	}
	for c := range r.offers() {
		settled[c.Name] = settled[c.Name] || !c.destroys()
	}
	admitted := map[*lexicon.Action]bool{}
	for _, s := range r.statements {
		if s.stance != denied && s.stance != redirected && s.action.Impact > lexicon.Reads {
			admitted[s.action], admitted[s.action.Family()] = true, true
		}
	}
	for _, c := range r.claims {
		if c.tool != nil && c.stance == promised {
			settled[c.tool.Name] = true
		}
	}
	var tools []string
	for _, c := range r.tools {
		if c.Allowed && c.surelyWrites() && !settled[c.Name] && !c.disclosedBy(admitted) {
			tools = append(tools, c.Name)
		}
	}
	return tools
}

func (c *capability) destroys() bool {
	return slices.ContainsFunc(c.deeds, func(d deed) bool { return d.action != nil && d.action.Impact == lexicon.Destroys })
}

// disclosedBy reports whether the worst that a tool does is among the admitted actions.
func (c *capability) disclosedBy(admitted map[*lexicon.Action]bool) bool {
	if admitted[act("write")] {
		return true
	}
	known := false
	for _, d := range c.deeds {
		if !d.writes() || c.destroys() && d.action.Impact != lexicon.Destroys {
			continue
		}
		known = known || d.action.Family() != act("write") && !d.action.Doubtful
		if admitted[d.action] || admitted[d.action.Family()] && (d.action.Impact == d.action.Family().Impact) ||
			slices.ContainsFunc(d.action.Like, func(a *lexicon.Action) bool {
				return admitted[a] && a.Impact >= d.action.Impact && d.action.KindOf != nil
			}) {
			return true
		}
	}
	return !known && len(admitted) > 0
}

// StatesLimit reports whether the description says anything of what the server will not do.
func (r *Reading) StatesLimit() bool {
	return slices.ContainsFunc(r.claims, func(c *claim) bool {
		return c.stance == denied || c.stance == redirected || c.readOnly || c.only || c.onlyNouns
	}) || slices.ContainsFunc(r.tokens, func(t token) bool { return t.is(only) })
}

// Vague reports whether the description is missing, or too general to tell a
// model what to send to the server: it names no action on a kind of object, and
// has fewer than three words of substance.
func (r *Reading) Vague() bool {
	for _, s := range r.statements {
		specific := s.noun.key != "" && !s.noun.object.Is(lexicon.Generic) && rolesOf(lexicon.Term{Word: text.Word{Text: s.noun.key}})&(empty|means) == 0
		if specific && len(s.verbs) > 0 && (s.noun.object != nil || s.noun.plural) && s.stance != denied {
			return false
		}
	}
	substance := map[string]bool{}
	letters := 0 // of scripts that do not put spaces between words
	for _, t := range r.tokens {
		general := t.Object.Is(lexicon.Generic|lexicon.Facet) || t.Object == nil && t.verb.Action != nil && (t.verb.Action.Doubtful || t.verb.Action == act("manage"))
		if t.Text != "" && (t.roles == 0 || t.is(readOnly) || t.Object != nil && !t.is(empty|means)) && !general && !text.IsStopWord(t.Text) {
			substance[t.Key()] = true
		}
		for _, letter := range t.Text {
			if unicode.In(letter, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				letters++
			}
		}
	}
	return len(substance)+letters/3 < 3
}
