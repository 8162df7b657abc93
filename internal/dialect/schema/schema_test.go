package schema_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/dialect/schema"
)

func rules(name string) provider.SchemaRules {
	q, err := provider.Lookup(name, nil)
	if err != nil {
		panic(err)
	}
	return q.Schema
}

// with returns the schema of a tool whose one argument has the given schema.
func with(argument string) string { return `{"type":"object","properties":{"a":` + argument + `}}` }

const (
	folder = `{"type":"object","properties":{"root":{"$ref":"#/$defs/F"}},` +
		`"$defs":{"F":{"type":"object","properties":{"title":{"type":"string"},"in":{"type":"array","items":{"$ref":"#/$defs/F"}}}}}}`
	labels = `{"type":"object","properties":{"words":{"type":"array","maxItems":5,"items":{"type":"string","minLength":2}},"minLength":{"type":"integer"}}}`
	union  = `{"type":"object","oneOf":[{"type":"object","properties":{"op":{"const":"get"},"id":{"type":"string"}},"required":["op","id"]},` +
		`{"type":"object","properties":{"op":{"const":"list"},"n":{"type":"integer"}},"required":["op"]}]}`
	shared = `{"type":"object","properties":{"a":{"$ref":"#/$defs/S","description":"Mine."}},"$defs":{"S":{"type":"string","description":"Its."}}}`
	intact = ""
)

func TestRewrite(t *testing.T) {
	const empty = `{"type":"object","properties":{}}`
	for _, c := range []struct{ name, provider, in, want string }{
		{"no properties", "openai", `{"type":"object"}`, empty},
		{"no type", "vllm", `{}`, empty},
		{"no schema", "xai", `"text"`, empty},
		{"root type list", "ollama", `{"type":["object","null"],"properties":{}}`, empty},
		{"order, spacing and digits", "openai", `{"properties": {"z":{"maximum":7310582946120937473},"a":true}, "type":"object"}`, intact},
		{"digits beside a change", "xai", with(`{"maximum":7310582946120937473,"minLength":1}`), with(`{"maximum":7310582946120937473,"description":"(minLength: 1)"}`)},
		{"limits kept", "openai-compatible", labels, intact},
		{"limits restated", "xai", labels, `{"type":"object","properties":{"words":{"type":"array","items":{"type":"string","description":"(minLength: 2)"},"description":"(maxItems: 5)"},"minLength":{"type":"integer"}}}`},
		{"keywords inside data", "xai", with(`{"default":{"minLength":1,"$ref":"#/x"},"enum":[{"maxItems":1}]}`), intact},
		{"slash enum", "xai", with(`{"description":"Zone.","enum":["Europe/Oslo","UTC"]}`), with(`{"description":"Zone. (enum: [\"Europe/Oslo\",\"UTC\"])"}`)},
		{"slash enum kept", "openai", with(`{"enum":["Europe/Oslo"]}`), intact},
		{"empty enum and union", "xai", with(`{"type":"string","enum":[],"anyOf":[]}`), with(`{"type":"string"}`)},
		{"boolean schemas", "xai", `{"type":"object","properties":{"a":true,"b":false},"additionalProperties":false}`, `{"type":"object","properties":{"a":{},"b":{"description":"Must be left out."}},"additionalProperties":false}`},
		{"free-form object", "xai", with(`{"type":"object"}`), with(`{"type":"object","additionalProperties":true}`)},
		{"tuple", "xai", with(`{"items":[{"type":"string"}],"additionalItems":{"type":"number"}}`), with(`{"prefixItems":[{"type":"string"}],"items":{"type":"number"}}`)},
		{"tuple without prefixItems", "gemini", with(`{"type":"array","items":[{"type":"number"},{"type":"number"}]}`), with(`{"type":"array","items":{"type":"number"},"description":"(prefixItems: [{\"type\":\"number\"},{\"type\":\"number\"}])"}`)},
		{"array without items", "openai", with(`{"type":"array"}`), with(`{"type":"array","items":{}}`)},
		{"simple pattern", "xai", with(`{"pattern":"^(?:a|\\d)+$"}`), intact},
		{"lookahead", "xai", with(`{"pattern":"^(?!\\d).*$"}`), with(`{"description":"(pattern: ^(?!\\d).*$)"}`)},
		{"unanchored pattern", "xai", with(`{"pattern":"^a|b$"}`), with(`{"description":"(pattern: ^a|b$)"}`)},
		{"grammar limits", "llama.cpp", with(`{"minLength":1,"maxLength":65536}`), with(`{"minLength":1,"description":"(maxLength: 65536)"}`)},
		{"nullable", "gemini", with(`{"type":["string","null"]}`), with(`{"type":"string","nullable":true}`)},
		{"several types", "gemini", with(`{"type":["string","array"]}`), with(`{"anyOf":[{"type":"string"},{"type":"array","items":{}}]}`)},
		{"enum of numbers", "gemini", with(`{"type":"integer","enum":[1,2]}`), with(`{"type":"integer","description":"(enum: [1,2])"}`)},
		{"undeclared requirement", "gemini", `{"type":"object","properties":{"a":{}},"required":["a","b"]}`, `{"type":"object","properties":{"a":{}},"description":"(required: [\"a\",\"b\"])","required":["a"]}`},
		{"properties named like keywords", "gemini", `{"$schema":"s","type":"object","properties":{"const":{"const":"x"},"examples":{}},"additionalProperties":false}`, `{"type":"object","properties":{"const":{"type":"string","enum":["x"]},"examples":{}}}`},
		{"narrow struct", "ollama", with(`{"allOf":[{"type":"integer","minimum":1}],"default":3,"oneOf":[{"const":"x"}]}`), with(`{"type":"integer","anyOf":[{"type":"string","enum":["x"]}],"description":"(minimum: 1; default: 3)"}`)},
		{"root union of objects", "xai", union, intact},
		{"root union merged", "anthropic", union, `{"type":"object","properties":{"op":{"enum":["get","list"]},"id":{"type":"string"},"n":{"type":"integer"}},"required":["op"],"description":"Give one of: {op=\"get\", id} or {op=\"list\", n?}."}`},
		{"root union of requirements", "xai", `{"type":"object","properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"type":"object","properties":{"a":{},"b":{}},"description":"Give one of: {a} or {b}."}`},
		{"root allOf", "openai", `{"allOf":[{"$ref":"#/$defs/A"},{"properties":{"b":{}},"required":["b"]}],"$defs":{"A":{"type":"object","properties":{"a":{}},"required":["a"]}}}`, `{"type":"object","properties":{"a":{},"b":{}},"required":["a","b"]}`},
		{"root reference", "xai", `{"$ref":"#/definitions/A","definitions":{"A":` + with(`{}`) + `}}`, with(`{}`)},
		{"reference kept", "xai", shared, intact},
		{"reference inlined", "ollama", shared, with(`{"type":"string","description":"Mine."}`)},
		{"cycle kept", "openai", folder, intact},
		{"cycle cut", "gemini", folder, `{"type":"object","properties":{"root":{"type":"object","properties":{"title":{"type":"string"},"in":{"type":"array","items":{"type":"object","properties":{"title":{"type":"string"},"in":{"type":"array","items":{"type":"object"}}}}}}}}}`},
		{"reference to itself", "xai", with(`{"$ref":"#/properties/a"}`), with(`{}`)},
		{"dangling reference", "openai", with(`{"$ref":"#/$defs/Gone","description":"A."}`), with(`{"description":"A."}`)},
		{"external reference", "vllm", with(`{"$ref":"https://example.test/a.json"}`), with(`{}`)},
		{"reference into components", "gemini", `{"type":"object","properties":{"a":{"$ref":"#/components/A%20B"}},"components":{"A B":{"type":"string"}}}`, with(`{"type":"string"}`)},
		{"reference to what moves", "openai", `{"type":"object","properties":{"a":{"items":[{"type":"null"}]},"b":{"$ref":"#/properties/a/items/0"}}}`, `{"type":"object","properties":{"a":{"prefixItems":[{"type":"null"}]},"b":{"type":"null"}}}`},
		{"older drafts", "anthropic", with(`{"type":"number","required":true,"minimum":0,"exclusiveMinimum":true}`), with(`{"type":"number","exclusiveMinimum":0}`)},
		{"odd argument name", "anthropic", `{"type":"object","properties":{"$top":{},"a":{}},"additionalProperties":false}`, `{"type":"object","properties":{"a":{}},"description":"Also takes these properties: {\"$top\":{}}"}`},
		{"broken text and repeats", "openai", with(`{"title":"x","title":"\ud83d"}`), with(`{"title":"�"}`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, notes := schema.Rewrite([]byte(c.in), rules(c.provider))
			if c.want == intact {
				if c.want = c.in; notes != nil {
					t.Errorf("got notes %v", notes)
				}
			}
			if string(got) != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestNotesSayWhereAndWhetherAnythingIsLost(t *testing.T) {
	_, notes := schema.Rewrite([]byte(`{"type":"object","properties":{"a/b":{"maxLength":3},"c":true}}`), rules("xai"))
	want := []schema.Note{
		{Path: "/properties/a~1b", Message: "maxLength moved into the description", Lossy: true},
		{Path: "/properties/c", Message: "a boolean schema became {}"},
	}
	if !slices.Equal(notes, want) {
		t.Errorf("got %+v", notes)
	}
}

func TestReferencesThatDoubleStayBounded(t *testing.T) {
	var defs []string
	for i := range 60 {
		defs = append(defs, fmt.Sprintf(`"D%d":{"type":"object","properties":{"l":{"$ref":"#/$defs/D%d"},"r":{"$ref":"#/$defs/D%[2]d"}}}`, i, i+1))
	}
	in := `{"type":"object","properties":{"a":{"$ref":"#/$defs/D0"},"z":{"$ref":"#/$defs/D60"}},"$defs":{` + strings.Join(defs, ",") + `,"D60":{"enum":["last"]}}}`
	for _, name := range provider.Names() {
		got, _ := schema.Rewrite([]byte(in), rules(name))
		if len(got) > 64<<10 || !bytes.Contains(got, []byte(`"last"`)) {
			t.Errorf("%s: %d bytes, or the last argument lost its schema", name, len(got))
		}
	}
}

func TestClose(t *testing.T) {
	got := schema.Close([]byte(with(`{"type":"integer","minimum":1}`)))
	if want := `{"type":"object","properties":{"a":{"type":"integer","description":"(minimum: 1)"}},"additionalProperties":false}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestCacheCostsALookup(t *testing.T) {
	cache, raw := schema.NewCache(rules("xai")), jsontext.Value(labels)
	want, _ := schema.Rewrite(raw, rules("xai"))
	if got := cache.Rewrite(raw); !bytes.Equal(got, want) {
		t.Errorf("got %s", got)
	}
	if n := testing.AllocsPerRun(10, func() { cache.Rewrite(raw) }); n > 0 {
		t.Errorf("a repeated schema allocates %v times", n)
	}
}

// check holds a rewrite to what each provider demands, by a walk of its own.
func check(t interface{ Fatalf(string, ...any) }, in []byte) {
	for _, name := range provider.Names() {
		r := rules(name)
		out, _ := schema.Rewrite(in, r)
		if again, _ := schema.Rewrite(in, r); !bytes.Equal(out, again) || !out.IsValid() {
			t.Fatalf("%s: unstable or invalid: %s", name, out)
		}
		var root map[string]any
		dec := json.NewDecoder(bytes.NewReader(out))
		dec.UseNumber()
		if err := dec.Decode(&root); err != nil || root["type"] != "object" || root["$ref"] != nil {
			t.Fatalf("%s: the root is no object: %s", name, out)
		}
		if r.RootUnions == "none" && (root["anyOf"] != nil || root["oneOf"] != nil || root["allOf"] != nil || root["properties"] == nil) {
			t.Fatalf("%s: the root is not plain: %s", name, out)
		}
		if problem := walk(root, root, r); problem != "" {
			t.Fatalf("%s: %s\n in %s\nout %s", name, problem, in, out)
		}
	}
}

func walk(value any, root map[string]any, r provider.SchemaRules) string {
	s, isObject := value.(map[string]any)
	if _, isBoolean := value.(bool); !isObject && (r.NoBooleanSchemas || !isBoolean) {
		return "a schema is not an object"
	}
	var children []any
	for keyword, v := range s {
		list, isList := v.([]any)
		ref, _ := v.(string)
		switch {
		case slices.Contains(r.DropKeywords, keyword), r.DropLimits && keyword == "maxLength", keyword == "$ref" && r.InlineRefs == "always":
			return keyword + " remains"
		case keyword == "$ref" && !resolves(root, ref):
			return ref + " dangles"
		case isList && (keyword == "items" && r.NoTupleItems || keyword == "type" && r.NoTypeArrays):
			return keyword + " is a list"
		case keyword == "type" && v == "array" && r.ArraysNeedItems && s["items"] == nil:
			return "an array has no items"
		case isList && len(list) == 0 && (keyword == "enum" || keyword == "anyOf"):
			return keyword + " is empty"
		case keyword == "properties" || keyword == "$defs":
			for _, child := range v.(map[string]any) {
				children = append(children, child)
			}
		case keyword == "anyOf" || keyword == "oneOf" || keyword == "allOf":
			children = append(children, list...)
		case keyword == "items" && !isList:
			children = append(children, v)
		}
	}
	for _, child := range children {
		if problem := walk(child, root, r); problem != "" {
			return problem
		}
	}
	return ""
}

func resolves(at any, ref string) bool {
	pointer, isPointer := strings.CutPrefix(ref, "#/")
	if !isPointer || strings.ContainsAny(ref, "%~") {
		return true // beyond this walk
	}
	for step := range strings.SplitSeq(pointer, "/") {
		switch v := at.(type) {
		case map[string]any:
			at = v[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(v) {
				at = v[i]
			} else {
				return false
			}
		default:
			return false
		}
	}
	return at != nil
}

func schemas(depth int) *rapid.Generator[string] {
	leaves := rapid.SampledFrom([]string{
		`"type":"object"`, `"type":"array"`, `"type":["array","object","null"]`, `"type":"any"`, `"enum":[]`, `"enum":["a/b",1]`, `"const":"c"`,
		`"maxLength":70000`, `"required":["a","b"]`, `"required":true`, `"anyOf":[]`, `"additionalProperties":false`, `"items":false`, `"pattern":"(?=a)"`,
		`"$ref":"#"`, `"$ref":"#/$defs/A"`, `"$ref":"#/$defs/B"`, `"$ref":"#/properties/a"`, `"$ref":"#/anyOf/0"`, `"$ref":"other.json"`,
	})
	shapes := rapid.SampledFrom([]string{
		`"properties":{"a":%s,"$b":%s}`, `"$defs":{"A":%s,"B":%s}`, `"anyOf":[%s,%s]`, `"oneOf":[%s,%s]`, `"allOf":[%s,%s]`,
		`"items":[%s,%s]`, `"items":%s,"not":%s`, `"prefixItems":[%s],"additionalProperties":%s`,
	})
	return rapid.Custom(func(t *rapid.T) string {
		if depth < 3 && rapid.IntRange(0, 7).Draw(t, "odd") == 7 {
			return rapid.SampledFrom([]string{"true", "false", "null"}).Draw(t, "scalar")
		}
		members := rapid.SliceOfN(leaves, 0, 3).Draw(t, "leaves")
		for _, shape := range rapid.SliceOfN(shapes, 0, depth).Draw(t, "shapes") {
			members = append(members, fmt.Sprintf(shape, schemas(depth-1).Draw(t, "first"), schemas(depth-1).Draw(t, "second")))
		}
		return "{" + strings.Join(members, ",") + "}"
	})
}

func TestAnySchemaSuitsEveryProvider(t *testing.T) {
	for seed := range 200 {
		check(t, []byte(schemas(3).Example(seed)))
	}
}

func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{folder, labels, union, shared} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, in []byte) { check(t, in) })
}
