package search

import (
	"strings"
	"unicode"
)

// wordIndex lists the documents that hold each word.
type wordIndex struct {
	size     int
	postings map[string][]int
}

func split(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func newWordIndex(docs []Document) *wordIndex {
	x := &wordIndex{len(docs), map[string][]int{}}
	for i, doc := range docs {
		for _, word := range split(doc.Tool.Name + " " + doc.Tool.Description) {
			x.postings[word] = append(x.postings[word], i)
		}
	}
	return x
}

func (x *wordIndex) score(query string) []float32 {
	scores := make([]float32, x.size)
	for _, word := range split(query) {
		for _, doc := range x.postings[word] {
			scores[doc] += 1 / float32(len(x.postings[word]))
		}
	}
	return scores
}
