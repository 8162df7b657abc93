package search

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	// patience is how long one search waits for vectors. What has arrived by
	// then is kept, so a long list is completed over several searches.
	patience = 10 * time.Second
	// maxPassage keeps a text within the 512 tokens that small models accept.
	maxPassage = 1000
	// meaningWeight is what one standard deviation of similarity adds to a score:
	// about as much as one telling word.
	meaningWeight = 2.5
	// minDeviation is the spread of cosines below which they differ only by rounding.
	minDeviation = 1e-6
)

// meaningIndex compares a query's vector with those of the documents.
type meaningIndex struct {
	embedder *Embedder
	docs     []Document

	turn    *semaphore.Weighted // guards fetched; unlike a mutex, it can be given up on
	fetched []vector            // by document; nil until all have arrived
}

func newMeaningIndex(docs []Document, embedder *Embedder) *meaningIndex {
	return &meaningIndex{embedder: embedder, docs: docs, turn: semaphore.NewWeighted(1)}
}

// score returns the cosine of the query with each document, or nil if there are no vectors to be had.
func (x *meaningIndex) score(ctx context.Context, query string) []float32 {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	docs, queries, err := x.vectors(bounded, []string{query})
	if err != nil {
		if ctx.Err() == nil {
			x.embedder.setAside(err)
		}
		return nil
	}
	similarities := make([]float32, len(docs))
	for i, doc := range docs {
		similarities[i] = doc.dot(queries[0])
	}
	return similarities
}

// vectors returns those of the documents and of the queries, all of one length.
func (x *meaningIndex) vectors(ctx context.Context, queries []string) (ofDocs, ofQueries []vector, err error) {
	passages := make([]string, len(queries))
	for i, query := range queries {
		passages[i] = text.Prefix(query, maxPassage)
	}
	if ofQueries, err = x.embedder.embed(ctx, passages, transient); err != nil {
		return nil, nil, err
	}
	if err := x.turn.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	defer x.turn.Release(1)
	if x.fetched == nil || !x.embedder.fits(x.fetched[0]) {
		passages := make([]string, len(x.docs))
		for i, doc := range x.docs {
			passages[i] = passage(doc)
		}
		if x.fetched, err = x.embedder.embed(ctx, passages, lasting); err != nil {
			return nil, nil, err
		}
	}
	for _, v := range ofQueries {
		if len(v) != len(x.fetched[0]) {
			return nil, nil, errMixedLengths
		}
	}
	return x.fetched, ofQueries, nil
}

// passage returns what is embedded of a document. The server's own words are left
// out: they would make all of its tools look alike.
func passage(doc Document) string {
	var name []string
	for _, word := range text.Identifier(doc.Tool.Name) {
		name = append(name, word.Text)
	}
	parameters, values, _ := schemaText(doc.Tool.InputSchema)
	return text.Prefix(strings.Join(name, " ")+": "+doc.Tool.Description+" "+strings.Join(strings.Fields(parameters+values), ", "), maxPassage)
}

// fuse adds the similarities to the scores of the words. Each model has its own
// range of cosines, so they count in standard deviations. A document with no
// matching word is a hit only if it is nearer than the average.
func fuse(scores, similarities []float32) {
	var sum, squares float64
	for _, s := range similarities {
		sum += float64(s)
	}
	mean := sum / float64(len(similarities))
	for _, s := range similarities {
		squares += (float64(s) - mean) * (float64(s) - mean)
	}
	deviation, least := float32(math.Sqrt(squares/float64(len(similarities)))), slices.Min(similarities)
	if deviation < minDeviation {
		return
	}
	for i, s := range similarities {
		if scores[i] > 0 || float64(s) > mean {
			scores[i] += meaningWeight * (s - least) / deviation
		}
	}
}
