package lexicon

import (
	"testing"

	"github.com/tamis-mcp/tamis/internal/text"
)

func term(phrase string) Term { return Terms(text.Words(phrase))[0] }

func TestVocabularyDefinesWhatItRefersTo(t *testing.T) {
	for name, action := range vocabulary().actions {
		if action.Impact == 0 || len(action.Verbs[English]) == 0 {
			t.Errorf("action %q has no effect or no verb", name)
		}
		if action.KindOf != nil && action.KindOf.KindOf != nil {
			t.Errorf("action %q is a kind of a kind", name)
		}
	}
	for name, object := range vocabulary().objects {
		if object.Plural[English] == "" || object.Plural[French] == "" {
			t.Errorf("object %q lacks a language", name)
		}
	}
}

func TestInflections(t *testing.T) {
	for _, test := range []struct {
		phrase, action string
		lang           Language
		form           Form
	}{
		{"deletes", "delete", English, Finite},
		{"modified", "change", English, Participle},
		{"dropping", "delete", English, Gerund},
		{"sent", "send", English, Participle},
		{"looks up", "read", English, Finite},
		{"removal", "delete", English, Nominal},
		{"supprimées", "delete", French, Participle},
		{"met à jour", "update", French, Finite},
		{"mises a jour", "update", French, Nominal},
		{"envoie", "send", French, Finite},
		{"écrivez", "write", French, Base},
		{"ouvre", "open", French, Finite},
	} {
		if v := term(test.phrase).Verbs[test.lang]; v.Action != Named(test.action) || !v.Is(test.form) {
			t.Errorf("%q is %+v", test.phrase, v)
		}
	}
}

func TestSynonymsAndTranslationsShareAKey(t *testing.T) {
	for _, pair := range [][2]string{{"sociétés", "company"}, {"pièces jointes", "attachment"}, {"merge requests", "PR"}, {"widgets", "widget"}, {"canaux", "channels"}} {
		if a, b := term(pair[0]).Key(), term(pair[1]).Key(); a != b {
			t.Errorf("%q gives %q and %q", pair, a, b)
		}
	}
}

func TestHomonymsFollowTheLanguage(t *testing.T) {
	entry := Lookup("salaries")
	if entry.Object.Name != "salary" || entry.In(French).Object.Name != "employee" {
		t.Errorf("got %q and %q", entry.Object.Name, entry.In(French).Object.Name)
	}
}
