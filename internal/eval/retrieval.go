package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tamis-mcp/tamis/internal/search"
)

const (
	// depth is how many hits count: as many as a model gets by default.
	depth = 5
	// queriesAtOnce is how many queries have their vectors fetched together.
	queriesAtOnce = 256
)

// Retrieval scores the ranking alone. Each figure is a mean over the queries.
type Retrieval struct {
	Queries   int     `json:"queries"`
	HitAt1    float64 `json:"hit_at_1"`
	HitAt5    float64 `json:"hit_at_5"`
	RecallAt5 float64 `json:"recall_at_5"`
	NDCGAt5   float64 `json:"ndcg_at_5"`

	Skipped    int  `json:"skipped"` // cases that expect no call
	Tools      int  `json:"tools"`
	Embeddings bool `json:"embeddings"`
}

// Documents returns the servers' visible tools, as a search sees them.
func Documents(servers []Server) []search.Document {
	var docs []search.Document
	for _, s := range servers {
		for _, t := range s.Grant.Tools {
			docs = append(docs, search.Document{Label: s.Label, ServerDescription: s.Grant.Description, Tool: t.Tool})
		}
	}
	return docs
}

// Retrieve ranks the visible tools for each case. The embedder may be nil. If its
// endpoint fails so does the run, since the figures would be of another ranking.
func (s *Suite) Retrieve(ctx context.Context, embedder *search.Embedder, progress Progress) (*Retrieval, error) {
	cases := slices.DeleteFunc(slices.Clone(s.cases), func(c resolvedCase) bool { return len(c.expected) == 0 })
	if len(cases) == 0 {
		return nil, errors.New("no case expects a tool, so there is no ranking to score")
	}
	docs := Documents(s.servers)
	index := search.NewIndex(docs, embedder)
	r := &Retrieval{Skipped: len(s.cases) - len(cases), Tools: len(docs), Embeddings: embedder != nil}
	for chunk := range slices.Chunk(cases, queriesAtOnce) {
		queries := make([]string, len(chunk))
		for i, c := range chunk {
			queries[i] = c.Query
		}
		if err := index.Prepare(ctx, queries...); err != nil {
			return nil, fmt.Errorf("%w; to score the words alone, take embeddings out of the config", err)
		}
		for _, c := range chunk {
			var ranked []*tool
			for _, hit := range index.Search(ctx, c.Query, depth) {
				ranked = append(ranked, s.lookup(docs[hit.Index].Label, docs[hit.Index].Tool.Name))
			}
			r.add(&c, ranked)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress(r.Queries, len(cases))
	}
	for _, sum := range []*float64{&r.HitAt1, &r.HitAt5, &r.RecallAt5, &r.NDCGAt5} {
		*sum /= float64(r.Queries)
	}
	return r, nil
}

// add sums one query's figures. A name that several servers share is found once.
func (r *Retrieval) add(c *resolvedCase, ranked []*tool) {
	discount := func(rank int) float64 { return 1 / math.Log2(float64(rank)+2) }
	found := map[int]bool{}
	var gain, ideal float64
	for rank, t := range ranked {
		if i := c.position(t); i >= 0 && !found[i] {
			found[i] = true
			gain += discount(rank)
		}
	}
	for rank := range min(len(c.expected), depth) {
		ideal += discount(rank)
	}
	r.Queries++
	if len(found) > 0 {
		r.HitAt5++
		if c.position(ranked[0]) >= 0 {
			r.HitAt1++
		}
	}
	r.RecallAt5 += float64(len(found)) / float64(len(c.expected))
	r.NDCGAt5 += gain / ideal
}
