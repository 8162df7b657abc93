package provider

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestOverridesApplyToOneLookupOnly(t *testing.T) {
	q, err := Lookup("xai", map[string]jsontext.Value{
		"max_tools": []byte("128"), "drop_limits": []byte("false"), "drop_keywords": []byte(`["format"]`), "inline_refs": []byte(`"always"`),
	})
	if err != nil || q.MaxTools != 128 || q.Schema.DropLimits || !slices.Equal(q.Schema.DropKeywords, []string{"format"}) || q.Schema.InlineRefs != "always" {
		t.Fatalf("got %+v, %v", q, err)
	}
	if q, _ = Lookup("xai", nil); q.MaxTools != 350 || !q.Schema.DropLimits || slices.Contains(q.Schema.DropKeywords, "format") {
		t.Errorf("the defaults changed: %+v", q)
	}
}

func TestSlipsAreNamed(t *testing.T) {
	for _, c := range [][4]string{
		{"llamacpp", "max_tools", "1", `did you mean "llama.cpp"`},
		{"xai", "maxTools", "1", `did you mean "max_tools"`},
		{"xai", "max_tools", "-1", "whole number"},
		{"xai", "max_tools", `"many"`, "whole number"},
		{"xai", "drop_limits", "null", "true or false"},
		{"xai", "inline_refs", `"alway"`, `did you mean "always"`},
		{"xai", "inline_refs", "true", "one of never, cyclic, always"},
		{"xai", "drop_settings", `["temprature"]`, `did you mean "temperature"`},
		{"xai", "drop_keywords", `"format"`, "a list"},
		{"vllm", "call_id_length", "1", "from 8 to 64"},
		{"anthropic", "default_max_tokens", "0", "requires a limit"},
	} {
		if _, err := Lookup(c[0], map[string]jsontext.Value{c[1]: []byte(c[2])}); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestEveryQuirkIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/models.md")
	if err != nil {
		t.Fatal(err)
	}
	quirks := make(map[string]quirk)
	collect(reflect.ValueOf(new(Quirks)).Elem(), quirks)
	for name := range quirks {
		if !strings.Contains(string(page), "| `"+name+"` |") {
			t.Errorf("docs/models.md has no row for %s", name)
		}
	}
}
