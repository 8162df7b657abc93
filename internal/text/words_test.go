package text_test

import (
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/text"
)

func TestSplitting(t *testing.T) {
	for _, test := range []struct {
		split    func(string) []text.Word
		in, want string
	}{
		{text.Words, "L’agenda d'équipe (GitHub)", "l agenda d equipe github"},
		{text.Words, "cre\u0301e\u0301 ŒUVRE", "cree oeuvre"},
		{text.Identifier, "getHTTPStatus", "get http status"},
		{text.Identifier, "r2_list-buckets.v2", "r2 list buckets v2"},
		{text.Identifier, "listURLsByID", "list urls by id"},
		{text.Identifier, "créerÉvénement", "creer evenement"},
	} {
		var got []string
		for _, word := range test.split(test.in) {
			got = append(got, word.Text)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%q gives %q, want %q", test.in, got, test.want)
		}
	}
}

func TestInflectionsShareAStem(t *testing.T) {
	if a, b := text.StemEnglish("Searching"), text.StemEnglish("searches"); a != "search" || b != a {
		t.Errorf("got %q and %q", a, b)
	}
	if a, b := text.StemFrench("Créées"), text.StemFrench("créer"); a != "cre" || b != a {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestStopWords(t *testing.T) {
	if !text.IsStopWord("the") || !text.IsStopWord("des") || text.IsStopWord("ticket") {
		t.Error(`"the" and "des" are stop words, and "ticket" is not`)
	}
}

func FuzzWordsPointIntoTheirText(f *testing.F) {
	f.Add("getHTTPStatus d'e\u0301té \xff")
	f.Fuzz(func(t *testing.T, s string) {
		end := 0
		for _, word := range text.Identifier(s) {
			if word.Start < end || text.Fold(s[word.Start:word.End]) != word.Text {
				t.Fatalf("%q gives %+v", s, word)
			}
			end = word.End
			text.StemFrench(s[word.Start:word.End])
			text.StemEnglish(s[word.Start:word.End])
		}
	})
}
