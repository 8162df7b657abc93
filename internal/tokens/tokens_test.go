package tokens

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamis-mcp/tamis/internal/catalog"
)

// The expected counts come from the tiktoken package for JavaScript.

func TestCount(t *testing.T) {
	for text, want := range map[string]int{
		"":                                    0,
		"Search contacts by name or company.": 7,
		"CRM en lecture seule : qui est notre contact à Besançon ?": 14,
		"連絡先を検索します 🔎":                                               8,
		"<|endoftext|>":                                             7,
		"getHTTPResponse_v2(12345678)\n\n\treturn;":                 12,
		strings.Repeat("a", 8000):                                   1000,
	} {
		if got := ofJSON([]byte(text)); got != want {
			t.Errorf("%.60q has %d tokens, want %d", text, got, want)
		}
	}
}

func parse(t testing.TB, definition string) *catalog.Tool {
	t.Helper()
	tool, err := catalog.ParseTool([]byte(definition))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func TestToolsCostTheSameHoweverTheyAreSpelled(t *testing.T) {
	plain := parse(t, `{"name":"find_café","description":"Trouve un café <près> d'ici.","inputSchema":{"type":"object","properties":{"radius":{"type":"number","default":1}}}}`)
	escaped := parse(t, `{"name": "find_caf\u00e9", "description": "Trouve un caf\u00e9 \u003cpr\u00e8s\u003e d'ici.",
		"inputSchema": {"type": "object", "properties": {"radius": {"type": "number", "default": 1.0}}}}`)
	ping := parse(t, `{"name":"ping","inputSchema":{"type":"object"}}`)

	got := [...]int{OfTool(plain), OfTool(escaped), OfTool(ping), OfTools([]*catalog.Tool{escaped, ping}), OfTools(nil)}
	if want := [...]int{39, 39, 12, 53, 0}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCountingInPiecesChangesNothing(t *testing.T) {
	atoms := rapid.SampledFrom([]string{`{"`, `,"`, `"`, "}", ",", "/", "'s", "name", "A", "é", "\u0301", "中", "12", " ", "\t", "\u00a0", "\n", "\r"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(atoms, 20, 200).Draw(t, "text"), "")
		want, _ := o200k().Count(text)
		if got := ofJSON([]byte(text)); got != want {
			t.Fatalf("%d by member, but %d as a whole", got, want)
		}
	})
}

func BenchmarkRuns(b *testing.B) {
	for _, unit := range []string{"a", " ", "=", "中"} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%q×%d", unit, n), func(b *testing.B) {
				for text := strings.Repeat(unit, n); b.Loop(); {
					_, _ = o200k().Count(text)
				}
			})
		}
	}
}
