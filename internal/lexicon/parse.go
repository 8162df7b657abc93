package lexicon

import (
	_ "embed" // for the vocabulary
	"iter"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/text"
)

var (
	//go:embed actions.txt
	actionsFile string
	//go:embed objects.txt
	objectsFile string
)

type tables struct {
	entries Phrases[Entry]
	actions map[string]*Action
	objects map[string]*Object
}

var vocabulary = sync.OnceValue(func() *tables {
	t := &tables{make(Phrases[Entry], 8192), map[string]*Action{}, map[string]*Object{}}
	for line := range Lines(objectsFile) {
		t.addObject(line)
	}
	var action *Action
	var field string
	for line := range Lines(actionsFile) {
		words := strings.Fields(line)
		switch {
		case line[0] != ' ':
			action = t.addAction(words)
			continue
		case line[2] != ' ': // a deeper indent continues the field above
			field, words = words[0], words[1:]
		}
		for _, word := range words {
			t.addField(action, field, word)
		}
	}
	return t
})

// Lines yields the lines of a vocabulary file, less comments and blank ones.
func Lines(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(file) {
			if line = strings.TrimRight(line, " \r\n"); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

// Spelling returns a word or phrase of a vocabulary file as a key of [Phrases].
func Spelling(written string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '\'' {
			return ' '
		}
		return r
	}, text.Fold(written))
}

func spaced(written string) string { return strings.ReplaceAll(written, "_", " ") }

// intern lets the files refer to an entry before they define it.
func intern[T any](all map[string]*T, name string) *T {
	if all[name] == nil {
		all[name] = new(T)
	}
	return all[name]
}

func (t *tables) addObject(line string) {
	columns := append(strings.Split(line, "|"), "")
	name, _, _ := strings.Cut(strings.Fields(line)[0], "/")
	object := intern(t.objects, name)
	object.Name = spaced(name)
	for _, lang := range []Language{English, French} {
		for _, word := range strings.Fields(columns[lang]) {
			t.addNoun(object, word, lang)
		}
	}
	traits := map[string]Trait{"generic": Generic, "facet": Facet, "container": Container, "opened": Opened, "code": Code}
	for _, word := range strings.Fields(columns[2]) {
		if near, ok := strings.CutPrefix(word, "~"); ok {
			object.Near = append(object.Near, intern(t.objects, near))
		}
		object.Traits |= traits[word]
	}
}

func (t *tables) addNoun(object *Object, word string, lang Language) {
	one, many, irregular := strings.Cut(word, "/")
	switch {
	case !irregular:
		many = Pluralise(one, lang)
	case many == "":
		many = one
	}
	if object.Plural[lang] == "" {
		object.Singular[lang], object.Plural[lang] = spaced(one), spaced(many)
	}
	for _, written := range []string{one, many} {
		t.entries.Edit(Spelling(written), func(e *Entry) {
			if e.nouns[lang].object == nil {
				e.nouns[lang] = noun{object, written != one, spaced(many)}
			}
			*e = e.In(French).In(English)
		})
	}
}

func (t *tables) addAction(heading []string) *Action {
	action := intern(t.actions, heading[0])
	action.Name = heading[0]
	action.Impact = map[string]Impact{"read": Reads, "write": Writes, "destructive": Destroys}[heading[1]]
	action.Doubtful = len(heading) > 2
	return action
}

func (t *tables) addField(action *Action, field, word string) {
	switch field {
	case "en":
		t.addVerb(action, word, English)
	case "fr":
		t.addVerb(action, word, French)
	case "en-noun":
		t.addNominal(action, word, English)
	case "fr-noun":
		t.addNominal(action, word, French)
	case "kind-of":
		action.KindOf = intern(t.actions, word)
	case "like":
		action.Like = append(action.Like, intern(t.actions, word))
	case "makes":
		action.Makes = intern(t.objects, word)
		action.Makes.Traits |= Made
	case "cues":
		action.Cues = append(action.Cues, word)
	}
}

func (t *tables) addVerb(action *Action, word string, lang Language) {
	word, participle, _ := strings.Cut(word, "/")
	infinitive := strings.TrimRight(word, "?*")
	ambiguity := OnlyVerb
	switch word[len(word)-1] {
	case '?':
		ambiguity = MostlyVerb
	case '*':
		ambiguity = MostlyNoun
	}
	action.Verbs[lang] = append(action.Verbs[lang], spaced(infinitive))

	head, rest, isPhrase := strings.Cut(Spelling(infinitive), " ")
	if isPhrase {
		rest = " " + rest
	}
	if lang == English {
		for _, form := range inflectEnglish(head, participle) {
			t.addForm(form.spelling+rest, lang, Verb{action, form.form, ambiguity})
		}
		return
	}
	for _, form := range inflectFrench(head) {
		verb := Verb{action, form.form, ambiguity}
		if form.form == Base { // "commande" is a noun, "commander" never
			verb.Ambiguity = OnlyVerb
		}
		t.addForm(form.spelling+rest, lang, verb)
	}
}

func (t *tables) addNominal(action *Action, word string, lang Language) {
	t.addForm(Spelling(word), lang, Verb{action, Nominal, MostlyVerb})
	t.addForm(Spelling(Pluralise(word, lang)), lang, Verb{action, Nominal, MostlyVerb})
}

// addForm gives a spelling to the first action that claims it.
func (t *tables) addForm(spelling string, lang Language, verb Verb) {
	t.entries.Edit(spelling, func(e *Entry) {
		switch known := &e.Verbs[lang]; known.Action {
		case nil:
			*known = verb
		case verb.Action:
			known.Form |= verb.Form
			known.Ambiguity = max(known.Ambiguity, verb.Ambiguity)
		}
	})
}
