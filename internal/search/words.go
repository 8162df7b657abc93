package search

import (
	"maps"
	"math"
	"slices"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	// saturation is BM25's k1: the weighted count at which a term earns half of its most.
	saturation = 1.5
	// lengthPenalty is BM25's b: how far a field's weight falls with its length.
	lengthPenalty = 0.5
	// coverageBonus is what a tool gains if the query accounts for all of its
	// name, which puts project_list above project_hook_list for "list projects".
	coverageBonus = 0.4
)

// wordIndex ranks documents by BM25F.
type wordIndex struct {
	*vocabulary
	size int
}

// analysed is one field of a document as terms, with repeats.
type analysed struct {
	terms, pairs []*term
	length       float32 // in words
}

func newWordIndex(docs []Document) *wordIndex {
	x := &wordIndex{newVocabulary(), len(docs)}
	a := analyser{x.vocabulary, map[string][]*term{}, map[string]analysed{}}
	fields := make([][fieldCount]analysed, len(docs))
	var words, filled [fieldCount]float32
	for i, doc := range docs {
		for f, s := range fieldsOf(doc) {
			fields[i][f] = a.analyse(field(f), s)
			words[f] += fields[i][f].length
			filled[f] += min(1, fields[i][f].length)
		}
	}
	var terms []*term
	for i := range fields {
		var weights [fieldCount]float32
		for f, content := range fields[i] {
			weights[f] = field(f).weight()
			if field(f) > titleField { // coverageBonus already favours short names
				weights[f] /= 1 - lengthPenalty + lengthPenalty*content.length*filled[f]/max(1, words[f])
			}
		}
		terms = post(terms, int32(i), &fields[i], weights)
	}
	for _, t := range terms {
		t.rarity = rarity(t.postings, len(docs))
	}
	x.sorted = slices.Sorted(maps.Keys(x.stems))
	return x
}

// rarity counts a passing mention as part of a document. Otherwise a note that
// every schema repeats would make its words worthless in names too.
func rarity(postings []posting, docs int) float32 {
	var holders float64
	for _, p := range postings {
		holders += min(1, float64(p.weight)*(1+saturation))
	}
	return float32(math.Log(1 + (float64(docs)-holders+0.5)/(holders+0.5)))
}

// post adds a document to the postings of its terms, and appends those that are new to known.
func post(known []*term, doc int32, fields *[fieldCount]analysed, weights [fieldCount]float32) []*term {
	var held []*term
	for f, content := range fields {
		for _, terms := range [][]*term{content.terms, content.pairs} {
			for _, t := range terms {
				if t.frequency == 0 {
					held = append(held, t)
				}
				t.frequency += weights[f]
			}
		}
	}
	for _, t := range held {
		if t.postings == nil {
			known = append(known, t)
		}
		t.postings, t.frequency = append(t.postings, posting{doc, t.frequency / (t.frequency + saturation)}), 0
	}
	for _, t := range fields[nameField].terms {
		t.inNames = append(t.inNames, posting{doc, 1 / max(1, fields[nameField].length)})
	}
	return known
}

// analyser turns text into terms. It remembers words, since stemming is slow,
// and what a server says of itself, which each of its tools repeats.
type analyser struct {
	*vocabulary
	words  map[string][]*term
	server map[string]analysed
}

func (a analyser) analyse(f field, s string) analysed {
	if f != serverField {
		return a.read(s, f.isProse())
	}
	if _, ok := a.server[s]; !ok {
		a.server[s] = a.read(s, false)
	}
	return a.server[s]
}

func (a analyser) read(s string, withPairs bool) (out analysed) {
	words := text.Identifier(s)
	out.terms = make([]*term, 0, 2*len(words))
	var previous *term
	for i, word := range words {
		if i > 0 && words[i-1].End == word.Start { // "GitHub" is also github
			whole := words[i-1].Text + word.Text
			out.terms = append(out.terms, a.word(whole, whole)...)
		}
		if phrase, n := lexicon.First(words[i:]); n > 1 {
			out.terms = a.addMeanings(out.terms, phrase.Entry)
		}
		terms := a.word(word.Text, s[word.Start:word.End])
		if terms == nil {
			continue
		}
		out.terms, out.length = append(out.terms, terms...), out.length+1
		if withPairs && previous != nil {
			out.pairs = append(out.pairs, a.addPair(previous, terms[0]))
		}
		previous = terms[0]
	}
	return out
}

func (a analyser) word(folded, written string) []*term {
	terms, ok := a.words[written]
	if !ok {
		terms = a.addWord(folded, written)
		a.words[written] = terms
	}
	return terms
}

// score returns each document's score, which is 0 if nothing in it matches.
func (x *wordIndex) score(query string) []float32 {
	scores, coverage := make(tally, x.size), make(tally, x.size)
	for i, c := range x.clauses(query) {
		for _, r := range c.readings {
			scores.offer(i, r.postings, c.weight*r.weight*r.rarity)
			coverage.offer(i, r.inNames, c.weight*r.weight)
		}
	}
	result := make([]float32, x.size)
	for doc := range result {
		result[doc] = scores[doc].sum * (1 + coverageBonus*min(1, coverage[doc].sum))
	}
	return result
}

// tally sums, for each document, the best offer of each clause.
type tally []struct {
	sum, best float32
	clause    int32 // that best belongs to
}

// offer must be given the clauses in order.
func (t tally) offer(clause int, postings []posting, weight float32) {
	for _, p := range postings {
		doc := &t[p.doc]
		if doc.clause != int32(clause) {
			doc.clause, doc.best = int32(clause), 0
		}
		if offered := weight * p.weight; offered > doc.best {
			doc.sum += offered - doc.best
			doc.best = offered
		}
	}
}
