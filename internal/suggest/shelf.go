package suggest

import (
	"context"
	"maps"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/search"
)

type tool struct{ server, name string }

// shelf ranks the visible tools of all the servers together, so that a server
// with nothing to offer does not look good by having a best tool.
type shelf struct {
	index *search.Index
	tools []tool
	reads []tool
}

// newShelf leaves the servers' descriptions out: they are what is to be replaced.
func newShelf(servers []Server, embedder *search.Embedder) *shelf {
	s := new(shelf)
	var docs []search.Document
	for _, server := range servers {
		for _, t := range server.Grant.Tools {
			docs, s.tools = append(docs, search.Document{Label: server.Label, Tool: t.Tool}), append(s.tools, tool{server.Label, t.Name})
			if t.Effect().Effect == effect.Read {
				s.reads = append(s.reads, tool{server.Label, t.Name})
			}
		}
	}
	s.index = search.NewIndex(docs, embedder)
	return s
}

// scores are shares of the best one, and 0 for a tool that does not match.
type scores map[tool]float64

func (s *shelf) scores(ctx context.Context, query string) scores {
	hits := s.index.Search(ctx, query, len(s.tools))
	all := make(scores, len(hits))
	for _, hit := range hits {
		all[s.tools[hit.Index]] = hit.Score / hits[0].Score
	}
	return all
}

// plus adds other scores, at half their weight.
func (s scores) plus(other scores) scores {
	sum := maps.Clone(s)
	for t, score := range other {
		sum[t] += score / 2
	}
	return sum
}

func (s scores) top(among []tool) (best float64) {
	for _, t := range among {
		best = max(best, s[t])
	}
	return best
}
