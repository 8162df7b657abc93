package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

type draft struct {
	Description *string  `json:"server_description"`
	Tools       []string `json:"tools"`
}

type held struct {
	Name, Rule string
	Line       int
}

type finding struct {
	Check, Suggestion string
	Profiles          []string
	Words             [2]int
}

type trial struct {
	Description     string `json:"server_description"`
	Visible, Tokens int
	Held            []held
	Findings        []finding
	YAML            string
}

func (r rig) try(query string, d draft) trial {
	r.t.Helper()
	body, _ := json.Marshal(d)
	return decode[trial](r, r.ask("try?"+query, string(body)))
}

// found returns the first finding of a check, and the words that it marks.
func (tried trial) found(check string) (f finding, words string) {
	if i := slices.IndexFunc(tried.Findings, func(f finding) bool { return f.Check == check }); i >= 0 {
		f = tried.Findings[i]
	}
	return f, string(utf16.Decode(utf16.Encode([]rune(tried.Description))[f.Words[0]:f.Words[1]]))
}

func TestTickingUpdatesCostAndFindings(t *testing.T) {
	r, _ := startCRM(t)
	before := r.server("server=crm")
	equal(t, "an empty draft", r.try("server=crm", draft{}), trial{Description: before.Description, Visible: 2, Tokens: before.TokensAllowed})

	wider := r.try("server=crm", draft{Tools: []string{"search_contacts", "delete_contact", "get_contact"}})
	if _, words := wider.found("contradiction"); words != "Read-only" || wider.Visible != 3 || wider.Tokens <= before.TokensAllowed {
		t.Errorf("with delete_contact: %+v", wider)
	}
	equal(t, "YAML", wider.YAML, "servers:\n  crm:\n    allowed_tools:\n      - delete_contact\n      - get_contact\n      - search_contacts\n")

	none := r.try("server=crm", draft{Tools: []string{}})
	equal(t, "YAML for no tools", none.YAML, "servers:\n  crm:\n    allowed_tools: none\n")
	equal(t, "cost of no tools", none.Tokens, 0)
	equal(t, "the server afterwards", r.server("server=crm"), before)
}

func TestEditingTheDescriptionMarksItsWords(t *testing.T) {
	r, _ := startCRM(t)
	tried := r.try("server=crm", draft{Description: new("\n📇 Café CRM. Searches and deletes contacts. ")})
	f, words := tried.found("overpromise")
	if !strings.HasPrefix(words, "deletes") {
		t.Fatalf("marked %q: %+v", words, tried)
	}
	equal(t, "YAML", strings.Contains(tried.YAML, "server_description") && !strings.Contains(tried.YAML, "allowed_tools"), true)
	equal(t, "findings on the suggestion", r.try("server=crm", draft{Description: &f.Suggestion}).Findings, nil)

	removed := r.try("server=crm", draft{Description: new("")})
	if f, _ := removed.found("vague"); f.Check == "" || !strings.HasPrefix(removed.YAML, "# Remove server_description") {
		t.Errorf("without a description: %+v", removed)
	}
}

func TestSaysWhatWouldStillBeHidden(t *testing.T) {
	r, crm := startCRM(t)
	all := draft{Tools: []string{"delete_contact", "export_data", "get_contact", "search_contacts"}}
	equal(t, "by denied_tools", r.try("server=crm", all).Held, []held{{"export_data", "denied_tools", 6}})

	tried := r.try("server=crm&profile=support", all)
	equal(t, "under a profile", tried.Held, []held{{"delete_contact", "allowed_tools", 5}, {"export_data", "denied_tools", 6}})
	equal(t, "a profile's YAML", strings.HasPrefix(tried.YAML, "profiles:\n  support:\n    servers:\n      crm:\n"), true)

	r.reload("servers:\n  crm:\n    server_url: %s\n    allowed_tools: {read_only: true}\n", crm.URL)
	tried = r.try("server=crm", draft{Tools: []string{"delete_contact"}})
	equal(t, "by read_only", tried.Held, []held{{"delete_contact", "read_only", 4}})
	equal(t, "YAML in place of a filter", strings.HasSuffix(tried.YAML, "read_only: true\n"), true)
}

func TestTheLockHoldsATickedTool(t *testing.T) {
	r, crm := startCRM(t)
	grant, err := r.Gate.Inspect(t.Context(), policy.Operator(), gate.Wanted{Label: "crm"})
	if err != nil {
		t.Fatal(err)
	}
	for lockedAs, want := range map[string][]held{
		"crm":   {{"delete_contact", "lock", 0}},
		"other": {{"delete_contact", "lock", 0}, {"get_contact", "lock", 0}},
	} {
		cfg := gatewaytest.Config(t, crmYAML, crm.URL, hashOf(supportKey))
		cfg.Path = filepath.Join(t.TempDir(), "tamis.yaml")
		locked := lock.File{Path: lock.Beside(cfg.Path), Servers: map[string]*lock.Entry{lockedAs: lock.Approve(grant, nil)}}
		if err := locked.Save(); err != nil {
			t.Fatal(err)
		}
		r := rig{gatewaytest.StartWith(t, cfg, gateway.Options{AdminToken: adminToken}), t}
		equal(t, "locked as "+lockedAs, r.try("server=crm", draft{Tools: []string{"delete_contact", "get_contact"}}).Held, want)
	}
}

func TestRefusesABadDraft(t *testing.T) {
	r, _ := startCRM(t)
	for body, status := range map[string]int{
		`{"allowed_tools":[]}`: http.StatusBadRequest,
		`{"tools":["other"]}`:  http.StatusNotFound,
		`{"server_description":"` + strings.Repeat("a ", 20_000) + `"}`: http.StatusRequestEntityTooLarge,
	} {
		equal(t, body[:min(len(body), 30)], r.ask("try?server=crm", body).Status, status)
	}
}

func TestAToolNamedLikeAPatternOpensNoOther(t *testing.T) {
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("*", "get*", "get_all", "x")})
	r := start(t, "servers: {crm: {server_url: %q}}", crm.URL)
	tried := r.try("server=crm", draft{Tools: []string{"*", "get*"}})
	equal(t, "YAML", tried.YAML, "servers:\n  crm:\n    allowed_tools:\n      - get?\n")
	equal(t, "held", tried.Held, []held{{"*", "allowed_tools", 0}})
}

func saveCatalog(t testing.TB, path string, tools []map[string]any) {
	data, _ := json.Marshal(map[string]any{"tools": tools})
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// FuzzPastedYAML puts the try-out's YAML in force, which must come to what the try-out said.
func FuzzPastedYAML(f *testing.F) {
	for _, s := range []string{
		"true", "null", "none", "~", "1e3", "0x1F", "<<", "2026-01-02", "a: b # c", "- x", "a,b", " a ", "${HOME}", "$${a}", "*", "&a", "!a", "---",
		`"'\`, "two\nlines\r\n\tthree", "\x00\x7f\u0085\u2028\ufeff\uffff\U000E0041", "é 📇",
	} {
		f.Add(s, s)
	}
	f.Fuzz(func(t *testing.T, name, description string) {
		name, description = string([]rune(name)), strings.TrimSpace(string([]rune(description)))
		if name == "" || len(name) > 100 || name == "unticked_neighbour" {
			t.Skip()
		}
		path := filepath.Join(t.TempDir(), "tools.json")
		saveCatalog(t, path, []map[string]any{{"name": name}, {"name": "unticked_neighbour"}})
		r := start(t, "servers: {crm: {catalog: %q}}", path)
		tried := r.try("server=crm", draft{&description, []string{name}})

		r.reload("%s    catalog: %q\n", tried.YAML, path)
		view := r.server("server=crm")
		equal(t, "description", view.Description, description)
		equal(t, "tokens", view.TokensAllowed, tried.Tokens)
		if len(tried.Held) == 0 {
			equal(t, "allowed", view.allowed(), []string{name})
		} else if view.allowed() != nil || len([]rune(name)) != len("unticked_neighbour") {
			t.Errorf("held %+v, and allowed %q", tried.Held, view.allowed())
		}
	})
}

func BenchmarkTry(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		var tools []map[string]any
		var names []string
		for i := range n {
			names = append(names, fmt.Sprintf("%s_record_%d", []string{"get", "list", "update", "delete"}[i%4], i))
			tools = append(tools, map[string]any{"name": names[i], "description": fmt.Sprint("Works on the records of table ", i)})
		}
		path := filepath.Join(b.TempDir(), "tools.json")
		saveCatalog(b, path, tools)
		r := start(b, "servers: {crm: {catalog: %q, server_description: Searches and updates records.}}", path)
		for _, ticked := range []int{10, n - 1} {
			b.Run(fmt.Sprintf("%d_of_%d", ticked, n), func(b *testing.B) {
				for b.Loop() {
					r.try("server=crm", draft{Tools: names[:ticked]})
				}
			})
		}
	}
}
