// Package search ranks tools against a query in French or English: by their
// words, and also by their meaning when an embeddings endpoint is configured.
package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxQuery is how many bytes of a query are read.
const maxQuery = 8 << 10

// Document is a tool as the model would see it.
type Document struct {
	Label, ServerDescription string
	Tool                     *catalog.Tool
}

// Hit is a document that matches a query.
type Hit struct {
	Index int     // into the documents
	Score float64 // positive; comparable within one search only
}

// Index ranks a fixed list of documents. It is safe for concurrent use.
type Index struct {
	docs     []Document
	words    *wordIndex
	meanings *meaningIndex // nil without an embedder
}

// NewIndex indexes docs, which must not change afterwards. The embedder may be
// nil, and is not used before the first search.
func NewIndex(docs []Document, embedder *Embedder) *Index {
	index := &Index{docs: docs, words: newWordIndex(docs)}
	if embedder != nil && len(docs) > 0 {
		index.meanings = newMeaningIndex(docs, embedder)
	}
	return index
}

// Search returns at most limit hits, best first; ties keep the documents' order.
// If the embeddings endpoint fails or is slow, it logs a warning and ranks by
// words alone.
func (x *Index) Search(ctx context.Context, query string, limit int) []Hit {
	if query = clip(query); query == "" || limit <= 0 || len(x.docs) == 0 {
		return nil
	}
	scores := x.words.score(query)
	if x.meanings != nil {
		if similarities := x.meanings.score(ctx, query); similarities != nil {
			fuse(scores, similarities)
		}
	}
	x.promoteNamed(scores, query)
	return best(scores, limit)
}

// promoteNamed puts a tool first if the query is its name, alone or as LABEL__tool.
func (x *Index) promoteNamed(scores []float32, query string) {
	top := slices.Max(scores)
	for i, doc := range x.docs {
		if prefix, ok := strings.CutSuffix(query, doc.Tool.Name); ok && (prefix == "" || prefix == doc.Label+"__") {
			scores[i] = top + 1
		}
	}
}

// Prepare fetches the vectors that searches for these queries will need, however
// long that takes. Without an embedder it does nothing.
func (x *Index) Prepare(ctx context.Context, queries ...string) error {
	if x.meanings == nil {
		return nil
	}
	var clipped []string
	for _, query := range queries {
		if query = clip(query); query != "" {
			clipped = append(clipped, query)
		}
	}
	_, _, err := x.meanings.vectors(ctx, clipped)
	return err
}

func clip(query string) string { return text.Prefix(strings.TrimSpace(query), maxQuery) }

func best(scores []float32, limit int) []Hit {
	var hits []Hit
	floor := 0.0
	cut := func() {
		slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
		if len(hits) >= limit {
			hits = hits[:limit]
			floor = hits[limit-1].Score
		}
	}
	for i, score := range scores {
		if float64(score) > floor {
			if hits = append(hits, Hit{i, float64(score)}); len(hits)/2 > limit {
				cut()
			}
		}
	}
	cut()
	return hits
}
