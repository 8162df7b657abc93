package source_test

import (
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/config/source"
)

func TestSpanFindsHowWordsAreWritten(t *testing.T) {
	for _, c := range []struct{ name, file, content, words, want string }{
		{"plain", "a.yaml", "d: été à jour # x", "à jour", "à jour"},
		{"plain over lines", "a.yaml", "d: mettre à\r\n   jour", "à jour", "à\r\n   jour"},
		{"lines that end in CR", "a.yaml", "a: 1\rb: 2\rd: un deux\r", "deux", "deux"},
		{"after a line separator", "a.yaml", "a: 'x\u2028 y'\nd: un deux\ne: 1\n", "deux", "deux"},
		{"single quotes", "a.yaml", "d: ' l''un et l''autre'", "l'autre", "l''autre"},
		{"escapes", "a.yaml", `d: "\x41\tcr\u00e9er\_\U0001F600 x"`, "créer\u00a0😀", `cr\u00e9er\_\U0001F600`},
		{"escaped line end", "a.yaml", "d: \"sup\\\n   primer x\"", "supprimer", "sup\\\n   primer"},
		{"folded", "a.yaml", "d: &a >- # jour\n  à\n\n  jour", "jour", "jour"},
		{"literal", "a.yaml", "d: |2\n    # un\n  deux \\n\n", `deux \n`, `deux \n`},
		{"surrogates", "a.json", `{"d": "\ud83d\ude00 a\/b \"c\""}`, `a/b "c"`, `a\/b \"c\"`},
		{"TOML", "a.toml", "d = \"\"\"\nun \\\n  \"deux\" trois\"\"\"", `un "deux"`, "un \\\n  \"deux\""},
		{"TOML literal", "a.toml", `d = 'un \n deux'`, `\n deux`, `\n deux`},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, err := source.Parse(c.file, []byte(c.content))
			if err != nil {
				t.Fatal(err)
			}
			n := f.Root.Get("d")
			value := strings.TrimSpace(n.Text)
			start := strings.Index(value, c.words)
			got, ok := f.Span(n.At, value, source.Range{Start: start, End: start + len(c.words)})
			if !ok || f.Slice(got) != c.want || got.Start != strings.LastIndex(c.content, c.want) {
				t.Errorf("span = %q at %d, %v; want %q", f.Slice(got), got.Start, ok, c.want)
			}
			if _, ok := f.Span(n.At, "another text", source.Range{End: 3}); ok {
				t.Error("found a span of a text that the file does not hold")
			}
		})
	}
}

func TestExcerptShowsOneSettingOnly(t *testing.T) {
	for file, content := range map[string]string{
		"flow.yaml":    `{k: "SECRET==", d: [one, two], l: SECRET}`,
		"comment.yaml": "d: [one, two] # SECRET",
		"line.json":    `{"k":"SECRET-","d":["one",/* SECRET */"two"],"l":["SECRET"]}`,
		"inline.toml":  `d = ["one", "two"] # SECRET`,
	} {
		f, err := source.Parse(file, []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range f.Root.Get("d").Items() {
			token, _ := f.Token(item.At)
			excerpts := f.Excerpts(item.At, token)
			if len(excerpts) != 1 || excerpts[0].Marked != item.Text || !excerpts[0].CutAfter {
				t.Fatalf("%s: excerpts = %+v", file, excerpts)
			}
			if shown := excerpts[0].Before + excerpts[0].After; strings.Contains(shown, "SECRET") || strings.Contains(shown, "==") {
				t.Errorf("%s: shows %q", file, shown)
			}
		}
	}
}
