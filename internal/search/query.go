package search

import (
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// What a reading of a word is worth, beside 1 for its own stem.
const (
	synonymWeight   = 0.8 // or a translation
	variantWeight   = 0.7 // the same French stem, a shared beginning, or a slip of the finger
	neighbourWeight = 0.2 // a broader or similar action or object
)

// What a clause is worth, beside 1 for an ordinary word.
const (
	pairWeight   = 0.3
	fillerWeight = 0.2
	valueWeight  = 0.3 // a word with digits is mostly an argument
)

const (
	maxQueryWords = 256
	minPrefix     = 4  // shorter beginnings are shared by chance
	minMisspelt   = 5  // shorter words are one slip from too many others
	maxVariants   = 32 // of one word, for each way of varying it
)

// fillers are how people ask for things. Being rare in definitions, they would
// otherwise pass for the most telling words of a request.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		want need like wish help assist assistance know tell give provide show look looking let make get use using used
		try trying wondering curious interested able possible way sure really currently specific specifically particular
		hi hello hey thanks thank kindly something anything good new one now out up tool ll ve re don
		veux voudrais aimerais souhaite besoin aide aider savoir dire dis donne donner montre faire fais faut
		pouvez pourrais pourriez bonjour salut merci plait vraiment quelque chose outil`) {
		set[word] = true
	}
	return set
})

// clause is one thing that a query asks for. A document earns only its best
// reading, so a word with many synonyms weighs no more than another.
type clause struct {
	weight   float32
	readings []reading
}

type reading struct {
	*term
	weight float32
}

func (c *clause) add(t *term, weight float32) {
	if t != nil {
		c.readings = append(c.readings, reading{t, weight})
	}
}

// clauses returns one clause for each word of the query, and one for each pair of neighbours.
func (v *vocabulary) clauses(query string) []clause {
	words := text.Identifier(query)
	words = words[:min(len(words), maxQueryWords)]
	spans := v.spans(words)
	var clauses []clause
	var previous *term
	repeats, paired := map[string]float32{}, map[*term]bool{}
	for i, word := range words {
		if text.IsStopWord(word.Text) {
			continue
		}
		stem := text.StemEnglish(word.Text)
		if pair := v.pairs[[2]*term{previous, v.stems[stem]}]; pair != nil && !paired[pair] {
			clauses, paired[pair] = append(clauses, clause{pairWeight, []reading{{pair, 1}}}), true
		}
		previous = v.stems[stem]

		c := spans[i]
		repeats[stem]++
		c.weight = weightOf(word.Text) / (repeats[stem] * repeats[stem])
		v.read(&c, word.Text, stem, query[word.Start:word.End])
		clauses = append(clauses, c)
	}
	return clauses
}

func weightOf(word string) float32 {
	switch {
	case fillers()[word]:
		return fillerWeight
	case hasDigit(word):
		return valueWeight
	}
	return 1
}

// spans returns the readings that each word has as a part of something longer:
// "key vault" is also keyvault, and "pull request" is also PR.
func (v *vocabulary) spans(words []text.Word) []clause {
	clauses := make([]clause, len(words))
	for i, word := range words {
		if phrase, n := lexicon.First(words[i:]); n > 1 {
			for j := range n {
				v.readMeanings(&clauses[i+j], phrase.Entry)
			}
		}
		if i == 0 {
			continue
		}
		if before := words[i-1]; before.End == word.Start || min(len(before.Text), len(word.Text)) > 1 {
			whole := v.stems[text.StemEnglish(before.Text+word.Text)]
			clauses[i-1].add(whole, 1)
			clauses[i].add(whole, 1)
		}
	}
	return clauses
}

// read adds the readings that a word has by itself.
func (v *vocabulary) read(c *clause, folded, stem, written string) {
	own, entry := v.stems[stem], lexicon.Lookup(folded)
	c.add(own, 1)
	v.readMeanings(c, entry)
	if hasDigit(stem) {
		return
	}
	for _, t := range v.french[text.StemFrench(written)] {
		c.add(t, variantWeight)
	}
	v.readPrefixes(c, stem)
	if own == nil && entry == (lexicon.Entry{}) {
		v.readSlips(c, stem)
	}
}

func (v *vocabulary) readMeanings(c *clause, entry lexicon.Entry) {
	if object := entry.Object; object != nil {
		c.add(v.objects[object], synonymWeight)
		for _, near := range object.Near {
			c.add(v.objects[near], neighbourWeight)
		}
	}
	for _, verb := range entry.Verbs {
		if action := verb.Action; action != nil {
			c.add(v.actions[action], synonymWeight)
			c.add(v.actions[action.KindOf], neighbourWeight)
			for _, like := range action.Like {
				c.add(v.actions[like], neighbourWeight)
			}
		}
	}
}

// readPrefixes finds abbreviations, compounds and words that the two languages
// share. Each counts by how much of the two stems is the same.
func (v *vocabulary) readPrefixes(c *clause, stem string) {
	if len(stem) < minPrefix {
		return
	}
	limit := len(c.readings) + maxVariants
	for _, other := range v.startingWith(stem[:minPrefix]) {
		if n := sharedPrefix(stem, other); other != stem && (n > minPrefix || n == min(len(stem), len(other))) && len(c.readings) < limit {
			c.add(v.stems[other], variantWeight*float32(2*n)/float32(len(stem)+len(other)))
		}
	}
}

// readSlips trusts the first letter, which is seldom the one mistyped.
func (v *vocabulary) readSlips(c *clause, stem string) {
	if len(stem) < minMisspelt {
		return
	}
	limit := len(c.readings) + maxVariants
	for _, other := range v.startingWith(stem[:1]) {
		if oneSlipApart(stem, other) && len(c.readings) < limit {
			c.add(v.stems[other], variantWeight)
		}
	}
}
