package describe_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/effect"
)

// everyCatalog returns the catalogues of testdata, or those of -catalogs.
func everyCatalog(t testing.TB) map[string]*catalog.Catalog {
	folder := "testdata"
	if *catalogs != "" {
		folder = *catalogs
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.json"))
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

func TestWrittenDescriptionsPassTheChecks(t *testing.T) {
	for label, c := range everyCatalog(t) {
		t.Run(label, func(t *testing.T) {
			random := rand.New(rand.NewPCG(7, uint64(len(c.Tools))))
			tools := scope(t, c)
			for round := range 20 {
				share := random.Float64()
				for i, tool := range tools {
					tools[i].Allowed = round == 0 || round == 1 && tool.Effect.Effect == effect.Read || round > 1 && random.Float64() < share*share
				}
				for _, lang := range []describe.Language{describe.English, describe.French} {
					written := describe.Write(label, tools, lang)
					if round < 3 {
						t.Logf("%d %s", round, written)
					}
					checkWritten(t, written, tools, lang)
				}
			}
		})
	}
}

func checkWritten(t *testing.T, written string, tools []describe.Tool, lang describe.Language) {
	t.Helper()
	reading := describe.Read(written, tools)
	if found := slices.Concat(reading.Overpromises(), reading.Contradictions()); len(found) > 0 {
		t.Errorf("%q: %v", written, found[0])
	}
	if undisclosed := reading.Undisclosed(); len(undisclosed) > 0 {
		t.Errorf("%q does not disclose %v", written, undisclosed)
	}
	if reading.Vague() {
		t.Errorf("%q is vague", written)
	}
	if describe.Detect(written) != lang {
		t.Errorf("%q is not in language %d", written, lang)
	}
	for _, tool := range tools {
		if !tool.Allowed && !reading.StatesLimit() {
			t.Fatalf("%q states no limit", written)
		}
		if !tool.Allowed && strings.ContainsAny(tool.Name, "_-ABCDEFGHIJKLMNOPQRSTUVWXYZ") && strings.Contains(written, tool.Name) {
			t.Errorf("%q names %s", written, tool.Name)
		}
	}
}

func TestWrittenDescriptionsUseNaturalWords(t *testing.T) {
	for _, c := range []struct {
		label, tools string
		lang         describe.Language
		want         string
	}{
		{"files", "read_file", describe.French, "Fichiers en lecture seule. Permet de consulter les fichiers."},
		{"factures", "lire_facture", describe.English, "Invoices, read-only. Read invoices."},
		{"mcp", "read_file", describe.French, "Serveur en lecture seule."},
		{"google-maps", "get_place", describe.English, "Google Maps, read-only."},
		{"rh", "lire_salarie", describe.French, "consulter les salariés"},
		{"atlas", "list_instances", describe.French, "consulter les instances"},
		{"docs", "search_documentation", describe.French, "rechercher dans la documentation"},
		{"chat", "post_message add_reaction", describe.English, "post messages, and add reactions"},
		{"forge", "star_repository fork_repository", describe.English, "fork and star repositories"},
		{"forge", "star_repository", describe.French, "mettre à jour des repositories"},
		{"forge", "get_branch git_commit", describe.English, "Can also create commits."},
		{"staff", "add_user_to_group remove_user_from_group", describe.English, "add users to groups, and remove users from groups"},
		{"staff", "add_user_to_group", describe.French, "ajouter des utilisateurs à des groupes"},
		{"bus", "subscribe_channel", describe.English, "subscribe to channels"},
		{"jobs", "list_jobs stop_frobnication", describe.English, "Can also stop operations."},
		{"jobs", "list_jobs create_frobnication", describe.English, "Can also add data."},
	} {
		saved, err := catalog.Parse([]byte(`[{"name":"` + strings.ReplaceAll(c.tools, " ", `"},{"name":"`) + `"}]`))
		if err != nil {
			t.Fatal(err)
		}
		if got := describe.Write(c.label, scope(t, saved, "*"), c.lang); !strings.Contains(got, c.want) {
			t.Errorf("%s: %q lacks %q", c.tools, got, c.want)
		}
	}
}
