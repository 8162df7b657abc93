package effect_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/effect"
)

var (
	catalogs = flag.String("catalogs", "", "a folder of saved tools/list results to measure the classifier on")
	mistakes = flag.Bool("mistakes", false, "with -catalogs, list each disagreement with an author")
)

type tally struct{ agreed, called, hinted int }

func (t *tally) add(called, hinted bool) {
	if called {
		t.called++
	}
	if hinted {
		t.hinted++
	}
	if called && hinted {
		t.agreed++
	}
}

func (t tally) precision() float64 { return float64(t.agreed) / float64(t.called) }
func (t tally) recall() float64    { return float64(t.agreed) / float64(t.hinted) }

func (t tally) String() string {
	return fmt.Sprintf("precision %.3f (%d/%d), recall %.3f (%d/%d)", t.precision(), t.agreed, t.called, t.recall(), t.agreed, t.hinted)
}

func savedCatalogs(t testing.TB) map[string]*catalog.Catalog {
	if *catalogs == "" {
		t.Skip("give -catalogs FOLDER to measure on real servers")
	}
	paths, _ := filepath.Glob(filepath.Join(*catalogs, "*.json"))
	all := map[string]*catalog.Catalog{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if c, err := catalog.Parse(data); err == nil {
			all[strings.TrimSuffix(filepath.Base(path), ".json")] = c
		}
	}
	return all
}

func withoutHints(tool *catalog.Tool) *catalog.Tool {
	bare := *tool
	bare.ReadOnly, bare.Destructive = catalog.Unsaid, catalog.Unsaid
	return &bare
}

func TestReadAgreesWithAuthorsHints(t *testing.T) {
	var pooled, certain tally
	for label, c := range savedCatalogs(t) {
		var own tally
		for _, tool := range c.Tools {
			if tool.ReadOnly == catalog.Unsaid && tool.Destructive == catalog.Unsaid {
				continue
			}
			verdict := effect.Of(withoutHints(tool), "")
			called, hinted := verdict.Effect == effect.Read, tool.ReadOnly == catalog.Yes
			own.add(called, hinted)
			pooled.add(called, hinted)
			certain.add(called && verdict.Certain, hinted)
			if *mistakes && called != hinted {
				t.Logf("  %s %s: %v", label, tool.Name, verdict)
			}
		}
		if own.hinted > 0 {
			t.Logf("%-20s %v", label, own)
		}
	}
	t.Logf("%-20s %v", "pooled", pooled)
	t.Logf("%-20s %v", "certain reads", certain)
	if !(pooled.precision() >= 0.97 && pooled.recall() >= 0.93) {
		t.Error("the target is precision 0.97 and recall 0.93")
	}
}

func BenchmarkSavedCatalogs(b *testing.B) {
	for label, c := range savedCatalogs(b) {
		b.Run(label, func(b *testing.B) {
			for b.Loop() {
				for _, tool := range c.Tools {
					effect.Of(tool, "")
				}
			}
		})
	}
}
