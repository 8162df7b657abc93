package describe_test

import (
	"flag"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/effect"
)

var (
	catalogs = flag.String("catalogs", "", "a folder of saved tools/list results, searched after testdata")
	cases    = flag.String("cases", "testdata/*.cases", "the files of labelled cases to score")
)

func load(t testing.TB, name string) *catalog.Catalog {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil && *catalogs != "" {
		data, err = os.ReadFile(filepath.Join(*catalogs, name+".json"))
	}
	if err != nil {
		t.Fatal(err)
	}
	c, err := catalog.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// scope allows the tools that match a pattern. "@read" stands for those that read.
func scope(t testing.TB, c *catalog.Catalog, patterns ...string) []describe.Tool {
	t.Helper()
	tools := make([]describe.Tool, len(c.Tools))
	for i, tool := range c.Tools {
		tools[i] = describe.Tool{Tool: tool, Effect: effect.Of(tool, "")}
	}
	for _, pattern := range patterns {
		used := false
		for i, tool := range tools {
			if ok, _ := path.Match(pattern, tool.Name); ok || pattern == "@read" && tool.Effect.Effect == effect.Read {
				tools[i].Allowed, used = true, true
			}
		}
		if !used {
			t.Fatalf("%q matches no tool", pattern)
		}
	}
	return tools
}

type score struct{ found, alarms, misses int }

func (s *score) add(fired, wanted bool) (right bool) {
	switch {
	case fired && wanted:
		s.found++
	case fired:
		s.alarms++
	case wanted:
		s.misses++
	}
	return fired == wanted
}

func (s score) enforce(t *testing.T, check string) {
	precision, recall := float64(s.found)/float64(s.found+s.alarms), float64(s.found)/float64(s.found+s.misses)
	t.Logf("%s: precision %.3f (%d/%d), recall %.3f (%d/%d)", check, precision, s.found, s.found+s.alarms, recall, s.found, s.found+s.misses)
	if !(precision >= 0.95 && recall >= 0.90) {
		t.Errorf("%s misses its target of precision 0.95 and recall 0.90", check)
	}
}

// A file of cases has a line "= CATALOGUE PATTERN..." for each allow-list, and
// under it a line for each description: O if it overpromises, C if it
// contradicts, OC if both and - if neither, then the text, with \n for a line break.
func TestLabelledCasesMeetTheTargets(t *testing.T) {
	files, _ := filepath.Glob(*cases)
	if len(files) == 0 {
		t.Fatalf("%s matches no file", *cases)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var overpromise, contradiction score
			var tools []describe.Tool
			var list string
			total := 0
			for line := range strings.Lines(string(data)) {
				label, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
				if label == "=" {
					fields := strings.Fields(rest)
					tools, list = scope(t, load(t, fields[0]), fields[1:]...), rest
				}
				if !slices.Contains([]string{"-", "O", "C", "OC"}, label) {
					continue
				}
				total++
				reading := describe.Read(strings.ReplaceAll(rest, `\n`, "\n"), tools)
				promises, denials := reading.Overpromises(), reading.Contradictions()
				first := overpromise.add(len(promises) > 0, strings.Contains(label, "O"))
				if second := contradiction.add(len(denials) > 0, strings.Contains(label, "C")); !first || !second {
					t.Logf("wrong: [%s] %s %s %v", list, label, rest, slices.Concat(promises, denials))
				}
			}
			t.Logf("%d cases", total)
			overpromise.enforce(t, "overpromise")
			contradiction.enforce(t, "contradiction")
		})
	}
}
