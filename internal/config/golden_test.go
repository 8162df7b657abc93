package config

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/policy"
)

var update = flag.Bool("update", false, "rewrite the golden files and tamis.schema.json")

// secret stands wherever a fixture has something that no error may repeat.
const secret = "hunter2"

// environment takes names and values in turn.
func environment(pairs ...string) func(string) (string, bool) {
	variables := make(map[string]string)
	for pair := range slices.Chunk(pairs, 2) {
		variables[pair[0]] = pair[1]
	}
	return func(name string) (string, bool) {
		value, isSet := variables[name]
		return value, isSet
	}
}

func fixtures(t testing.TB, dir string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(filepath.Join("testdata", dir), func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{".yaml", ".json", ".toml"}, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures in %s: %v", dir, err)
	}
	return paths
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s is out of date; if the change is meant, run go test -update (-want +got):\n%s", path, diff)
	}
}

func TestMistakesAreReportedWithTheirPlaceAndFix(t *testing.T) {
	for _, path := range fixtures(t, "err") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			c, err := Load(path, environment())
			if _, ok := errors.AsType[*Error](err); !ok || c != nil {
				t.Fatalf("Load = %v, %v; want only an *Error", c, err)
			}
			if strings.Contains(err.Error(), secret) {
				t.Errorf("the error quotes a secret:\n%v", err)
			}
			golden(t, path+".out", strings.ReplaceAll(err.Error(), path, filepath.Base(path))+"\n")
		})
	}
}

func fixtureEnvironment() func(string) (string, bool) {
	return environment("TOKEN", "tok-9", "HOME", "/home/user")
}

func TestGoodFilesLoad(t *testing.T) {
	for _, path := range fixtures(t, "ok") {
		t.Run(path, func(t *testing.T) {
			c, err := Load(path, fixtureEnvironment())
			if err != nil {
				t.Fatal(err)
			}
			golden(t, path+".out", dump(c))
		})
	}
}

// dump shows what a config holds besides its defaults, one line to a field.
func dump(c *Config) string {
	shown, defaults := *c, Default(nil)
	shown.Path, shown.Source = "", nil
	if shown.Limits == defaults.Limits {
		shown.Limits = Limits{}
	}
	if shown.Audit == defaults.Audit {
		shown.Audit = Audit{}
	}
	var b strings.Builder
	dumpValue(&b, "", reflect.ValueOf(shown))
	if err := c.CheckVariables(); err != nil {
		fmt.Fprintf(&b, "CheckVariables:\n%v\n", err)
	}
	return strings.NewReplacer(c.Path+":", "", absolute("testdata"), "TESTDATA").Replace(b.String())
}

func dumpValue(b *strings.Builder, path string, v reflect.Value) {
	if v.IsZero() {
		return
	}
	switch value := v.Interface().(type) {
	case Value:
		text, err := value.Resolve()
		fmt.Fprintf(b, "%s = %q", path, text)
		if value.Written() != text {
			fmt.Fprintf(b, " from %q", value.Written())
		}
		if err != nil {
			fmt.Fprintf(b, " fails: %v", err)
		}
		b.WriteByte('\n')
		return
	case policy.Position, policy.Pattern, jsontext.Value, []string, map[string][]string:
		fmt.Fprintf(b, "%s = %v\n", path, value)
		return
	case [32]byte:
		fmt.Fprintf(b, "%s = %x\n", path, value)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		dumpValue(b, path, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				dumpValue(b, strings.TrimPrefix(path+"."+field.Name, "."), value)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			dumpValue(b, fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		members := make(map[string]reflect.Value)
		for name, value := range v.Seq2() {
			members[name.String()] = value
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			dumpValue(b, fmt.Sprintf("%s[%s]", path, name), members[name])
		}
	default:
		fmt.Fprintf(b, "%s = %v\n", path, v)
	}
}
