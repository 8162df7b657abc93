package rawjson_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func FuzzSplitAgreesWithParseObject(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { "a" : 1 , "b":[{"c":"}"},2] } `, `{"a\"":"\\","b":"\\\",\"x\":"}`, `{"":{"":{}},"":null}`,
		`{"\u0061":"\ud800"}`, `[{"a":1}]`, `{"a":"`, `{"a"}`, `{"a":1,"b",}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got := rawjson.Split(data)
		if want, err := rawjson.ParseObject(data, rawjson.Lenient); err == nil && !cmp.Equal(want, got) {
			t.Errorf("Split(%q) (-want +got):\n%s", data, cmp.Diff(want, got))
		}
	})
}
