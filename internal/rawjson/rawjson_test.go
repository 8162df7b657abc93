package rawjson

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestEditingKeepsOrderDigitsAndUnknownMembers(t *testing.T) {
	original, err := ParseObject([]byte(` {"z": 7310582946120937473, "a": {"y":1.10,"b":[]}, "é":null} `))
	if err != nil {
		t.Fatal(err)
	}
	edited := original.With("a", Quote("new")).With("n", jsontext.Value("1")).Without("é")
	if got, want := string(edited.Encode()), `{"z":7310582946120937473,"a":"new","n":1}`; got != want {
		t.Errorf("edited = %s, want %s", got, want)
	}
	if got, want := string(original.Encode()), `{"z":7310582946120937473,"a":{"y":1.10,"b":[]},"é":null}`; got != want {
		t.Errorf("the original became %s", got)
	}
}

func TestParseObjectIsStrict(t *testing.T) {
	for _, bad := range []string{``, `[]`, `null`, `{`, `{"a":1,"a":2}`, `{"a":{"b":1,"\u0062":2}}`, "{\"a\":\"\xff\"}", `{}{}`, `{"a":1,}`} {
		if _, err := ParseObject([]byte(bad)); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	lenient, err := ParseObject([]byte(`{"a":"first","a":"cut \ud83d"}`), Lenient)
	if got := lenient.Text("a"); err != nil || got != "cut \uFFFD" {
		t.Errorf("lenient: %q, %v", got, err)
	}
}

func TestDigestIgnoresLayoutButNotDigits(t *testing.T) {
	digest := func(s string) string { return Digest(jsontext.Value(s)) }
	if digest(`{"a":1,"b":"\u00e9"}`) != digest(`{ "b":"é", "a":1 }`) {
		t.Error("layout changed the digest")
	}
	if digest(`9007199254740993`) == digest(`9007199254740992`) {
		t.Error("two large integers share a digest")
	}
}

func TestCheckDepthCountsNestingOnly(t *testing.T) {
	nest := func(n int) []byte { return []byte(strings.Repeat("[", n) + strings.Repeat("]", n)) }
	wide := []byte(`["` + strings.Repeat("{", 500) + `"` + strings.Repeat(",{}", 500) + `]`)
	if CheckDepth(nest(MaxDepth)) != nil || CheckDepth(wide) != nil || CheckDepth(nest(MaxDepth+1)) == nil {
		t.Error("the limit is not at MaxDepth levels")
	}
}

func FuzzParseObject(f *testing.F) {
	f.Add(`{"a":[1,{"b":"\u00e9"}], "c" : 1e3}`)
	f.Fuzz(func(t *testing.T, data string) {
		object, err := ParseObject([]byte(data))
		if valid := jsontext.Value(data).IsValid() && jsontext.Value(data).Kind() == '{'; valid != (err == nil) {
			t.Fatalf("valid is %v, and the error %v", valid, err)
		}
		if err == nil && Digest(object.Encode()) != Digest(jsontext.Value(data)) {
			t.Fatalf("became %s", object.Encode())
		}
	})
}

func TestValuesAreCountedOutsideStrings(t *testing.T) {
	zeros := strings.Repeat("0,", MaxValues-2) + "0"
	if CheckDepth([]byte("["+zeros+"]")) != nil || CheckDepth([]byte(`"`+zeros+zeros+`"`)) != nil || CheckDepth([]byte("[0,"+zeros+"]")) == nil {
		t.Error("the limit is not MaxValues")
	}
}
