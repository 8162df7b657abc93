package check_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	pretty "github.com/jedib0t/go-pretty/v6/text"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/check/report"
	"github.com/tamis-mcp/tamis/internal/config"
)

var update = flag.Bool("update", false, "rewrite the expected output")

// Each archive holds a config, then any catalogues, each named after its server,
// and the output wanted in some formats. A server without a catalogue is the CRM.
func TestGolden(t *testing.T) {
	paths, _ := filepath.Glob("testdata/golden/*.txtar")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			catalogs := map[string]string{}
			for _, file := range archive.Files {
				catalogs[strings.TrimSuffix(file.Name, ".json")] = string(file.Data)
			}
			r := run(t, input(t, archive.Files[0].Name, string(archive.Files[0].Data), catalogs))
			for i, file := range archive.Files {
				if format, ok := strings.CutPrefix(file.Name, "want."); ok {
					archive.Files[i].Data = []byte(render(r, format))
					if diff := cmp.Diff(string(file.Data), string(archive.Files[i].Data)); diff != "" && !*update {
						t.Errorf("%s:\n%s", file.Name, diff)
					}
				}
			}
			if *update {
				os.WriteFile(path, txtar.Format(archive), 0o644)
			}
		})
	}
}

func render(r *check.Report, format string) string {
	// Wording new descriptions is tested where they are written.
	r.Findings = slices.Clone(r.Findings)
	for i, f := range r.Findings {
		if f.Edit != nil {
			r.Findings[i].Edit = &check.Edit{Profile: f.Edit.Profile, Description: "(written)"}
		}
	}
	value := report.JSON(r)
	switch format {
	case "text":
		return report.Text(r, func(s string, _ ...pretty.Color) string { return s })
	case "github":
		return report.GitHub(r)
	case "sarif":
		value = report.SARIF(r, "v1.0.0")
	}
	out, _ := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	return string(out) + "\n"
}

func input(t testing.TB, name, content string, catalogs map[string]string) check.Input {
	t.Helper()
	cfg, err := config.Parse(name, []byte(content), nil)
	if err != nil {
		t.Fatal(err)
	}
	in := check.Input{Config: cfg}
	for _, server := range cfg.Servers {
		c, err := catalog.Load("../describe/testdata/crm.json")
		if saved, ok := catalogs[server.Label]; ok {
			c, err = catalog.Parse([]byte(saved))
		}
		if err != nil {
			t.Fatal(err)
		}
		in.Servers = append(in.Servers, check.Server{Label: server.Label, Configured: server.Label, Catalog: c})
	}
	return in
}

func run(t testing.TB, in check.Input) *check.Report {
	t.Helper()
	r, err := check.Run(in)
	if err != nil {
		t.Fatal(err)
	}
	return r
}
