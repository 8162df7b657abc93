package search

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// term is something that documents are found by: a stem, two neighbouring
// stems, or one of the lexicon's objects or actions.
type term struct {
	postings []posting // by document
	inNames  []posting // the share of each name that it makes up
	rarity   float32   // its inverse document frequency

	// frequency is its weighted count in the document being indexed.
	frequency float32
}

type posting struct {
	doc    int32
	weight float32
}

// vocabulary holds the terms of one index. Every word is filed under its English
// stem, whatever its language, so no text has to be told from another.
type vocabulary struct {
	stems   map[string]*term
	pairs   map[[2]*term]*term // under both orders: "list users" finds user_list
	objects map[*lexicon.Object]*term
	actions map[*lexicon.Action]*term

	french map[string][]*term // the stems of the words that have this French stem
	sorted []string           // the keys of stems
}

func newVocabulary() *vocabulary {
	return &vocabulary{
		stems: map[string]*term{}, pairs: map[[2]*term]*term{}, french: map[string][]*term{},
		objects: map[*lexicon.Object]*term{}, actions: map[*lexicon.Action]*term{},
	}
}

func intern[K comparable](terms map[K]*term, key K) *term {
	t := terms[key]
	if t == nil {
		t = new(term)
		terms[key] = t
	}
	return t
}

// addWord returns the terms of a word, its stem first. A stop word has none.
func (v *vocabulary) addWord(folded, written string) []*term {
	if text.IsStopWord(folded) {
		return nil
	}
	stem := intern(v.stems, text.StemEnglish(folded))
	if french := text.StemFrench(written); !slices.Contains(v.french[french], stem) {
		v.french[french] = append(v.french[french], stem)
	}
	return v.addMeanings([]*term{stem}, lexicon.Lookup(folded))
}

func (v *vocabulary) addMeanings(terms []*term, entry lexicon.Entry) []*term {
	if entry.Object != nil {
		terms = append(terms, intern(v.objects, entry.Object))
	}
	for lang, verb := range entry.Verbs {
		if verb.Action != nil && (lang == 0 || verb.Action != entry.Verbs[0].Action) {
			terms = append(terms, intern(v.actions, verb.Action))
		}
	}
	return terms
}

func (v *vocabulary) addPair(a, b *term) *term {
	t := v.pairs[[2]*term{a, b}]
	if t == nil {
		t = new(term)
		v.pairs[[2]*term{a, b}], v.pairs[[2]*term{b, a}] = t, t
	}
	return t
}

// startingWith returns the stems that begin with prefix.
func (v *vocabulary) startingWith(prefix string) []string {
	from, _ := slices.BinarySearch(v.sorted, prefix)
	to, _ := slices.BinarySearch(v.sorted, prefix+"\xff") // a byte that UTF-8 never holds
	return v.sorted[from:to]
}

func sharedPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// oneSlipApart reports whether a letter added, dropped, changed or swapped with the next turns a into b.
func oneSlipApart(a, b string) bool {
	n := sharedPrefix(a, b)
	if a, b = a[n:], b[n:]; len(a) < len(b) {
		a, b = b, a
	}
	if len(a) != len(b) {
		return a[1:] == b
	}
	return a != "" && (a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:])
}

func hasDigit(word string) bool { return strings.ContainsAny(word, "0123456789") }
