package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func document(label, name, description, schema string) Document {
	return Document{Label: label, Tool: &catalog.Tool{Name: name, Description: description, InputSchema: []byte(schema)}}
}

func sampleDocuments() []Document {
	docs := []Document{
		document("crm", "delete_contact", "Delete a contact for good.", `{}`),
		document("crm", "search_contacts", "Search contacts by name.", `{}`),
		document("crm", "list_invoices", "List invoices.", `{}`),
		document("forge", "project_hook_list", "List the hooks of a project.", `{}`),
		document("forge", "project_list", "List the projects that a user can see.", `{}`),
		document("forge", "mr_approve", "Approve an MR.", `{}`),
		document("forge", "getHTTPStatus", "", `{}`),
		document("forge", "keyvault_open", "", `{}`),
		document("forge", "convert", "", `{"properties":{"unit":{"anyOf":[{"enum":["fahrenheit"]}]},"const":{"type":"string"}}}`),
		document("forge", "forecast", "", `{"properties":{"where":{"items":{"properties":{"postcode":{"description":"As in Glasgow."}}}}}}`),
		document("forge", "whoami", "", `{}`),
		document("forge", "a", "", `{}`),
		document("agenda", "annuler_reunion", "Annule une réunion et prévient les participants.", `{}`),
		document("agenda", "arroser", "Arrose les chevaux du jardin.", `{}`),
		document("orchard", "run", "", `{}`),
	}
	docs[len(docs)-1].ServerDescription = "Harvests of apples."
	return docs
}

func names(docs []Document, hits []Hit) []string {
	var found []string
	for _, hit := range hits {
		found = append(found, docs[hit.Index].Tool.Name)
	}
	return found
}

func TestBestHit(t *testing.T) {
	docs := sampleDocuments()
	index := NewIndex(docs, nil)
	for _, c := range []struct{ by, query, want string }{
		{"inflection", "deleting contacts", "delete_contact"},
		{"synonyms", "remove a person", "delete_contact"},
		{"French against English", "trouver un contact", "search_contacts"},
		{"French nouns", "Quelles sont mes factures ?", "list_invoices"},
		{"English against French", "cancel the meeting", "annuler_reunion"},
		{"no accents", "REUNION", "annuler_reunion"},
		{"French stems", "cheval", "arroser"},
		{"the whole of a name", "list projects", "project_list"},
		{"a phrase for an abbreviation", "merge request", "mr_approve"},
		{"camel case", "http", "getHTTPStatus"},
		{"a compound", "key vault", "keyvault_open"},
		{"a beginning", "fahren", "convert"},
		{"a swap of letters", "invioces", "list_invoices"},
		{"an enum", "in Fahrenheit please", "convert"},
		{"a nested parameter", "postcode", "forecast"},
		{"a parameter's description", "Glasgow", "forecast"},
		{"a parameter named like a keyword", "const", "convert"},
		{"the label", "orchard", "run"},
		{"the server's description", "apples", "run"},
		{"a name that is a stop word", "a", "a"},
		{"a qualified name", "forge__whoami", "whoami"},
	} {
		if got := names(docs, index.Search(t.Context(), c.query, 3)); len(got) == 0 || got[0] != c.want {
			t.Errorf("by %s: %q finds %v, want %s first", c.by, c.query, got, c.want)
		}
	}
}

func TestNothingForWhatMatchesNothing(t *testing.T) {
	index := NewIndex(sampleDocuments(), nil)
	for _, query := range []string{"", " \n", "?!", "the of and", "xylophone", "string properties", "\xff\xfe"} {
		if hits := index.Search(t.Context(), query, 5); len(hits) > 0 {
			t.Errorf("%q finds %v", query, names(sampleDocuments(), hits))
		}
	}
	if hits := NewIndex(nil, nil).Search(t.Context(), "contact", 5); hits != nil {
		t.Errorf("an empty index finds %v", hits)
	}
}

func TestBestIsTheStartOfAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOf(rapid.SampledFrom([]float32{0, 1, 2, 3})).Draw(t, "scores")
		limit := rapid.IntRange(1, 8).Draw(t, "limit")
		var want []Hit
		for score := float32(3); score > 0; score-- {
			for i, s := range scores {
				if s == score && len(want) < limit {
					want = append(want, Hit{i, float64(s)})
				}
			}
		}
		if got := best(scores, limit); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestOneSlipApart(t *testing.T) {
	for other, want := range map[string]bool{
		"abc": true, "abd": true, "abcde": true, "abxd": true, "acbd": true, "abdc": true,
		"abcd": false, "ab": false, "adcb": false, "abcdef": false, "": false,
	} {
		if oneSlipApart("abcd", other) != want || oneSlipApart(other, "abcd") != want {
			t.Errorf("abcd and %q: want %v", other, want)
		}
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("getURLs", "Reads l'été. More.", `{"properties":{"enum":{"enum":["a",{"b":[]}]}}}`, "get urls")
	f.Fuzz(func(t *testing.T, name, description, schema, query string) {
		docs := []Document{document("s", name, description, schema), document("s", "other", query, `{}`)}
		hits := NewIndex(docs, nil).Search(t.Context(), query, 2)
		if again := NewIndex(docs, nil).Search(t.Context(), query, 2); !slices.Equal(hits, again) {
			t.Errorf("%v, and then %v", hits, again)
		}
	})
}

// benchmarkDocuments repeats the saved tools/list that $TAMIS_BENCH_CATALOG names, or else makes tools up.
func benchmarkDocuments(b *testing.B, n int) []Document {
	docs := make([]Document, n)
	if path := os.Getenv("TAMIS_BENCH_CATALOG"); path != "" {
		c, err := catalog.Load(path)
		if err != nil {
			b.Fatal(err)
		}
		for i := range docs {
			docs[i] = Document{Label: fmt.Sprint("server", i/len(c.Tools)), Tool: c.Tools[i%len(c.Tools)]}
		}
		return docs
	}
	random := rand.New(rand.NewPCG(1, 2))
	common := strings.Fields("list get create delete project group merge request pipeline open failed user branch label")
	words := func(n int, separator string) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = common[random.IntN(len(common))] + strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(3))
		}
		return strings.Join(picked, separator)
	}
	for i := range docs {
		schema := fmt.Sprintf(`{"properties":{"id":{"description":%s}}}`, rawjson.Quote(words(40, " ")))
		docs[i] = document("server", words(4, "_"), words(40, " "), schema)
	}
	return docs
}

func BenchmarkIndex(b *testing.B) {
	for _, n := range []int{1006, 10_000} {
		docs := benchmarkDocuments(b, n)
		b.Run(fmt.Sprint("build/", n), func(b *testing.B) {
			for b.Loop() {
				NewIndex(docs, nil)
			}
		})
		b.Run(fmt.Sprint("search/", n), func(b *testing.B) {
			index := NewIndex(docs, nil)
			for b.Loop() {
				index.Search(b.Context(), "list the open merge requests of my project whose pipeline failed", 5)
			}
		})
	}
}
