package rawjson_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func FuzzSplitAgreesWithParseObject(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { "a" : 1 , "b":[{"c":"}"},2] } `, `{"a\"":"\\","b":"\\\",\"x\":"}`, `{"":{"":{}},"":null}`,
		`{"\u0061":"\ud800"}`, `[{"a":1}]`, `{"a":"`, `{"a"}`, `{"a":1,"b",}`, `{"a":1,}`, `{"a":[1,]}`, `{"a":[1}}`, `{}{}`, ``,
		`{"a":{"b":true},"a":2}`, `{"a":{"b":tru}}`, `{"a":[-0.5e+10,1E2,0]}`, `{"a":01}`, `{"a":1.}`, `{"a":-}`, `{"a":1e}`, `{a:1}`,
		`{"a":"longer than a word \/\b\u00e9 é \x"}`, `{"a":"longer than a word \u12g4"}`, "{\"a\":\"longer than a\tword\"}",
		"{\"a\":\"\xff\xa2\xdc longer than a word\x7f\"}", "{\"a\":1\x00}",
		`{"a":"\n and then a calm stretch of more than three words, \u00e9\\\"\\","b":"\n1234567890123456789012345678\u00e9"}`,
		`{"a":` + strings.Repeat("[", 9999) + strings.Repeat("]", 9999) + `}`,
		`{"a":` + strings.Repeat("[", 10000) + strings.Repeat("]", 10000) + `}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want, _ := rawjson.ParseObject(data, rawjson.Lenient)
		wantInner, _ := rawjson.ParseObject(want.Get("a"), rawjson.Lenient)
		outer, inner := rawjson.SplitTwice(data, "a")
		if got := rawjson.Split(data); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(outer, want) || !reflect.DeepEqual(inner, wantInner) {
			t.Errorf("%.200q gives %.200q, and %.200q with %.200q; want %.200q with %.200q", data, got, outer, inner, want, wantInner)
		}
	})
}

func FuzzElementsAgreeWithUnmarshal(f *testing.F) {
	for _, seed := range []string{`[]`, ` [ 1 , "a" , [{}] ] `, `[1,]`, `[,1]`, `[1 2]`, `[1]]`, `{}`, `null`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want []jsontext.Value
		if json.Unmarshal(data, &want, rawjson.Lenient) != nil {
			want = nil
		}
		if got := rawjson.Elements(data); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %q, want %q", data, got, want)
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	for name, unit := range map[string][3]string{
		"prose":   {`"`, "The quick brown fox. ", `"`},
		"escaped": {`"`, `{\n  \"id\": 4711,\n  \"name\": \"Acme\"\n},`, `"`},
		"lines":   {`"`, `The quick brown fox jumps over the lazy dog, and then over the next one.\n`, `"`},
		"ascii":   {`"`, `\u6771\u4eac\u90fd Soci\u00e9t\u00e9 `, `"`},
		"deep":    {`[`, strings.Repeat(`{"child":`, 100) + "1" + strings.Repeat("}", 100) + ",", `0]`},
		"records": {`[`, `{"id":4711,"name":"Acme Corporation","open":true,"tags":["a","b"]},`, `0]`},
	} {
		data := []byte(`{"a":` + unit[0] + strings.Repeat(unit[1], 1<<20/len(unit[1])) + unit[2] + `}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if rawjson.Split(data) == nil {
					b.Fatal("refused")
				}
			}
		})
	}
}
