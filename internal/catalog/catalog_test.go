package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestLoadReadsEveryWayOfSavingAList(t *testing.T) {
	const tools = `[{"name":"b","inputSchema":{"type":"object"}},{"name":"a","description":"é"}]`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tools)
	for name, saved := range map[string]string{
		"array": tools, "result": `{"tools":` + tools + `}`, "response": `{"jsonrpc":"2.0","id":1,"result":{"tools":` + tools + `}}`,
		"byte order mark": "\ufeff\r\n" + tools + "\r\n", "redirected in PowerShell": utf16,
	} {
		path := filepath.Join(t.TempDir(), "tools.json")
		os.WriteFile(path, []byte(saved), 0o600)
		c, err := Load(path)
		if err != nil || !slices.Equal(c.Names(), []string{"a", "b"}) || c.Lookup("a").Description != "é" {
			t.Errorf("%s: %v, %v", name, c, err)
		}
	}
}

func TestAMalformedListNamesItsPlaceAndTheFix(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tools.json")
	for content, want := range map[string]string{
		"[\n {\"name\":\"é\"},\n]":         ":2:14: invalid JSON: this comma separates nothing; remove it",
		"{\"tools\":[\n // all\n]}":        ":2:2: invalid JSON: it cannot hold a comment",
		"```json\n[]\n```":                 ":1:1: invalid JSON: this is a Markdown fence",
		`[{"name":"a"}`:                    ":1:14: invalid JSON: it ends early",
		"[{\"name\":\"a\"}\n{\"name\":1}]": ":2:1: invalid JSON: invalid character '{' after array element",
		"[]\n[]":                           ":2:1: invalid JSON: ",
		"":                                 `: no "tools" array`,
		`"text"`:                           `: no "tools" array`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.HasPrefix(err.Error(), path+want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestABadDefinitionCostsOnlyItself(t *testing.T) {
	c, err := Parse([]byte(`[{"name":"kept","description":"first"},{"name":"kept"},{"description":"nameless"},7,
		{"name":"read","name":"erase"},{"name":"cut","description":"half an emoji \ud83d"}]`))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(c.Names(), []string{"cut", "kept"}) || c.Lookup("kept").Description != "first" || len(c.Skipped) != 4 {
		t.Errorf("tools %v, skipped %v", c.Names(), c.Skipped)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"tools":[{"name":"a","inputSchema":{},"annotations":{"readOnlyHint":true}}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		c, err := Parse([]byte(data))
		if err != nil {
			return
		}
		for _, tool := range c.Tools {
			if c.Lookup(tool.Name) != tool || tool.InputSchema.Kind() != '{' {
				t.Fatalf("%s", tool.Raw)
			}
		}
	})
}
