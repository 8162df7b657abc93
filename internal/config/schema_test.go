package config

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

func TestSchemaFileIsCurrent(t *testing.T) { golden(t, "../../tamis.schema.json", string(Schema())) }

func validator(t *testing.T) func(source string) error {
	t.Helper()
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	compiler.AddResource("tamis.schema.json", document)
	compiled, err := compiler.Compile("tamis.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(source string) error {
		root, _, syntaxErr := syntax.Parse("tamis.yaml", []byte(source))
		if syntaxErr != nil {
			t.Fatal(syntaxErr.Message)
		}
		instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(root.JSON()))
		return compiled.Validate(instance)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSchemaAcceptsGoodFiles(t *testing.T) {
	validate := validator(t)
	for _, path := range []string{"testdata/ok/everything.yaml", "testdata/ok/tamis.json"} {
		if err := validate(read(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSchemaRejectsSlips(t *testing.T) {
	validate := validator(t)
	for _, setting := range []string{
		"allowedTools: [a]", "allowed_tools: []", "allowed_tools: ", "allowed_tools: a", "read_only: 1", "timeout: 30",
		"require_approval: sometimes", "waive: [{check: vague}]", "tools: {a: {effect: reads}}",
	} {
		if validate("servers: {a: {command: run, "+setting+"}}") == nil {
			t.Errorf("the schema accepts %s", setting)
		}
	}
}

func TestDocumentedExamplesLoad(t *testing.T) {
	validate := validator(t)
	for _, page := range []string{"configuration.md", "client-files.md"} {
		examples := regexp.MustCompile("(?s)```(yaml|jsonc|toml)\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/"+page), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no examples", page)
		}
		for _, example := range examples {
			_, err := Parse("example."+example[1], []byte(example[2]), nil)
			if err == nil && example[1] == "yaml" {
				err = validate(example[2])
			}
			if err != nil {
				t.Errorf("%s: %v\n%s", page, err, example[2])
			}
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	page := read(t, "../../docs/configuration.md")
	var visit func(any)
	visit = func(v any) {
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				visit(item)
			}
		case map[string]any:
			properties, _ := v["properties"].(map[string]any)
			for name := range properties {
				if !strings.Contains(page, "`"+name+"`") {
					t.Errorf("docs/configuration.md does not mention `%s`", name)
				}
			}
			for _, member := range v {
				visit(member)
			}
		}
	}
	var document any
	json.Unmarshal(Schema(), &document)
	visit(document)
}
