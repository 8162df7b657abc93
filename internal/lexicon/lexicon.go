// Package lexicon knows the French and English words for what tools do and for
// what they do it to. The vocabulary is in actions.txt and objects.txt, which
// are read on first use.
package lexicon

import (
	"strings"

	"github.com/tamis-mcp/tamis/internal/text"
)

// Language is one of the two that the lexicon knows.
type Language uint8

// The languages.
const (
	English Language = iota
	French
)

// Impact is what an action does to a system, in rising order of harm.
type Impact uint8

// The impacts.
const (
	Reads Impact = iota + 1
	Writes
	Destroys
)

// Action is a group of verbs with one meaning. Actions compare by pointer.
type Action struct {
	Name     string
	Impact   Impact
	Doubtful bool        // its verbs make Impact likely, and no more
	KindOf   *Action     // the broader action, or nil
	Like     []*Action   // actions that provide this one just as well
	Makes    *Object     // what it creates, or nil: to comment is to create a comment
	Cues     []string    // fields through which a tool of the broader action does this one
	Verbs    [2][]string // infinitives by Language, the most usual first
}

// Family returns the broadest action that a is a kind of, which may be a. That of nil is nil.
func (a *Action) Family() *Action {
	if a != nil && a.KindOf != nil {
		return a.KindOf
	}
	return a
}

// Trait is a set of facts about an object; objects.txt explains each.
type Trait uint8

// The traits.
const (
	Generic Trait = 1 << iota
	Facet
	Container
	Opened
	Code
	Made // some action makes it
)

// Object is a group of nouns with one meaning. Objects compare by pointer.
type Object struct {
	Name   string
	Traits Trait
	Near   []*Object // what a server that lacks this object may call it
	// Singular and Plural are its usual name, by Language.
	Singular, Plural [2]string
}

// Is reports whether o has one of the traits. A nil object has none.
func (o *Object) Is(traits Trait) bool { return o != nil && o.Traits&traits != 0 }

// Form is the set of things that one spelling of a verb can be.
type Form uint8

// The forms.
const (
	Base       Form = 1 << iota // infinitive or imperative
	Finite                      // deletes, supprime
	Gerund                      // deleting, supprimant
	Participle                  // deleted, supprimés; also deletable, which is used in the same places
	Nominal                     // deletion, suppression
)

// Ambiguity says how often a verb's spelling is a noun instead.
type Ambiguity uint8

// The degrees of ambiguity.
const (
	OnlyVerb   Ambiguity = iota // delete
	MostlyVerb                  // update
	MostlyNoun                  // release
)

// Verb is a word read as an action. Action is nil if it cannot be one.
type Verb struct {
	Action    *Action
	Form      Form
	Ambiguity Ambiguity
}

// Is reports whether v can be one of the forms.
func (v Verb) Is(forms Form) bool { return v.Form&forms != 0 }

// Entry is all that the lexicon knows of one spelling.
type Entry struct {
	Verbs  [2]Verb // by Language
	Object *Object
	Plural bool // as a noun
	nouns  [2]noun
}

type noun struct {
	object *Object
	plural bool
	many   string // its plural, as it is written
}

// PluralIn returns the plural of the spelling itself, if that is a word of lang for
// the entry's object, and else the object's usual plural. The entry must have an object.
func (e Entry) PluralIn(lang Language) string {
	if n := e.nouns[lang]; n.object == e.Object {
		return n.many
	}
	return e.Object.Plural[lang]
}

// In returns the entry as a text in lang means it: "salaries" are pay in
// English and employees in French. English is the default.
func (e Entry) In(lang Language) Entry {
	if n := e.nouns[lang]; n.object != nil {
		e.Object, e.Plural = n.object, n.plural
	}
	return e
}

// Verb returns the word's reading as a verb in lang, or else in the other language.
func (e Entry) Verb(lang Language) Verb {
	if e.Verbs[lang].Action != nil {
		return e.Verbs[lang]
	}
	return e.Verbs[1-lang]
}

// Knows reports whether the spelling is a word of lang.
func (e Entry) Knows(lang Language) bool {
	return e.nouns[lang].object != nil || e.Verbs[lang].Action != nil
}

// Term is a word, or a phrase that the lexicon knows, in some text.
type Term struct {
	text.Word // the words of a phrase are joined by spaces
	Entry
}

// Key identifies the noun that t is: the same for its synonyms, its
// translations and its plural.
func (t Term) Key() string {
	if t.Object != nil {
		return t.Object.Name
	}
	return singular(t.Text)
}

// IsPlural reports whether t, read as a noun, looks like a plural.
func (t Term) IsPlural() bool {
	if t.Object != nil {
		return t.Plural
	}
	return singular(t.Text) != t.Text
}

// Terms groups words into terms, preferring the longest phrase.
func Terms(words []text.Word) []Term {
	terms := make([]Term, 0, len(words))
	for len(words) > 0 {
		term, n := First(words)
		terms = append(terms, term)
		words = words[n:]
	}
	return terms
}

// First returns the term that words begin with, and how many of them it takes.
func First(words []text.Word) (Term, int) {
	entry, n := vocabulary().entries.Longest(words)
	n = max(n, 1)
	return Term{Join(words[:n]), entry}, n
}

// Join makes one word of several.
func Join(words []text.Word) text.Word {
	joined := words[0]
	for _, word := range words[1:] {
		joined.Text += " " + word.Text
		joined.End = word.End
	}
	return joined
}

// Lookup returns the entry for one folded word; the zero Entry if there is none.
func Lookup(word string) Entry { return vocabulary().entries[word].value }

// Named returns the action with this heading in actions.txt, or nil.
func Named(name string) *Action { return vocabulary().actions[name] }

// Phrases maps folded phrases, their words joined by spaces, to values.
type Phrases[T any] map[string]phrase[T]

type phrase[T any] struct {
	value               T
	complete, continues bool
}

// Edit adds a phrase if it is new and lets edit change its value.
func (p Phrases[T]) Edit(key string, edit func(*T)) {
	found := p[key]
	found.complete = true
	edit(&found.value)
	p[key] = found
	for i := strings.LastIndexByte(key, ' '); i > 0; i = strings.LastIndexByte(key[:i], ' ') {
		prefix := p[key[:i]]
		prefix.continues = true
		p[key[:i]] = prefix
	}
}

// Longest returns the value and the length of the longest phrase that words
// begin with. The length is 0 if there is none.
func (p Phrases[T]) Longest(words []text.Word) (value T, n int) {
	key := ""
	for i, word := range words {
		key += word.Text
		found := p[key]
		if found.complete {
			value, n = found.value, i+1
		}
		if !found.continues {
			break
		}
		key += " "
	}
	return value, n
}
