package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCasesAsPeopleSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	long := strings.Repeat("é", 100_000)
	os.WriteFile(path, []byte("\ufeff"+`{"id":1,"query":"où ?","expect":["a","b"]}`+"\r\n \r\n"+`{"query":"`+long+`","expect":[]}`), 0o600)
	got, err := LoadCases(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]Case{{1, "où ?", []string{"a", "b"}}, {3, long, []string{}}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadCaseNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"query":"q","expect":["a"]`:                "on one line",
		`[{"query":"q","expect":["a"]}]`:             "not a JSON object",
		`{"query":"q","expect":["a"],"expect":[]}`:   "duplicate",
		"{\"query\":\"caf\xe9\",\"expect\":[\"a\"]}": "UTF-8",
		`{"query":"q","expect":["a"],}`:              "this comma separates nothing",
		`{"query":" ","expect":["a"]}`:               `"query" must be`,
		`{"query":7,"expect":["a"]}`:                 `"query" must be`,
		`{"query":"q","expected":["a"]}`:             `"expect" must be`,
		`{"query":"q","expect":null}`:                `"expect" must be`,
		`{"query":"q","expect":"a"}`:                 `"expect" must be`,
		`{"query":"q","expect":[null]}`:              `"expect" must be`,
	} {
		_, err := parseCases("c.jsonl", []byte(`{"query":"q","expect":[]}`+"\n\n"+line))
		if err == nil || !strings.HasPrefix(err.Error(), "c.jsonl:3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %q", line, err, want)
		}
	}
	if _, err := parseCases("c.jsonl", []byte("\n")); err == nil {
		t.Error("a file without cases is accepted")
	}
}

func FuzzCases(f *testing.F) {
	f.Add("{\"query\":\"q\",\"expect\":[\"a\"]}\r\n\n{\"query\":\"r\",\"expect\":[]}")
	f.Fuzz(func(t *testing.T, data string) {
		cases, err := parseCases("c", []byte(data))
		if err != nil {
			return
		}
		filled := 0
		for line := range strings.Lines(data) {
			filled += min(1, len(strings.TrimSpace(line)))
		}
		if len(cases) != filled {
			t.Errorf("%d cases from %d lines", len(cases), filled)
		}
	})
}
