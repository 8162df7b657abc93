package describe

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// wording holds the fixed words of a written description in one language.
type wording struct {
	lang                           Language
	untitled, colon, readOnly      string
	can, canAlso, and, more, data  string
	anything, noTools, nothingElse string
}

func wordings() [2]wording {
	return [2]wording{{
		lang: English, untitled: "This server", colon: ": ", readOnly: ", read-only",
		canAlso: "can also ", and: " and ", more: ", among other things", data: "data", anything: "anything",
		noTools: ": closed until its allow-list names a tool. Cannot read or change data.", nothingElse: "other operations are not available",
	}, {
		lang: French, untitled: "Ce serveur", colon: " : ", readOnly: " en lecture seule",
		can: "permet ", canAlso: "permet aussi ", and: " et ", more: ", entre autres", data: "des données", anything: "quoi que ce soit",
		noTools: " : fermé, faute d'outil dans sa liste d'autorisation. Ne permet ni de consulter ni de modifier des données.", nothingElse: "les autres opérations ne sont pas disponibles",
	}}
}

// titleOf makes a heading of a label's first few words.
func titleOf(label string, tools []Tool) string {
	var words []string
	for _, word := range text.Words(text.Prefix(label, 64)) {
		if word.Text != "mcp" && word.Text != "server" && len(words) < 3 {
			words = append(words, spelt(label[word.Start:word.End], tools))
		}
	}
	return capitalised(strings.Join(words, " "))
}

// spelt gives a word its capitals: CRM, or GitHub if the tools write it so.
func spelt(word string, tools []Tool) string {
	if slices.Contains([]string{"crm", "erp", "hr", "rh", "api", "sql", "db", "aws", "gcp", "ci", "cms", "kb"}, word) {
		return strings.ToUpper(word)
	}
	if lexicon.Lookup(word).Object != nil {
		return word
	}
	for _, tool := range tools[:min(len(tools), 50)] {
		for written := range strings.FieldsSeq(text.Prefix(tool.Description, 200)) {
			if written = strings.Trim(written, ".,"); written != word &&
				strings.EqualFold(written, word) && written != strings.ToUpper(word) {
				return written
			}
		}
	}
	return word
}

func capitalised(s string) string {
	if s == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

func sentences(parts ...string) string {
	var all []string
	for _, part := range parts {
		if part != "" {
			all = append(all, capitalised(strings.TrimRight(part, ". :"))+".")
		}
	}
	return strings.Join(all, " ")
}

// series writes "a, b and c".
func series(parts []string, last string) string {
	if len(parts) < 2 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:len(parts)-1], ", ") + last + parts[len(parts)-1]
}

// offer writes "search tickets, and create comments".
func (w *writer) offer(lead string, items []item) string {
	if len(items) == 0 {
		return ""
	}
	var parts []string
	for _, it := range items {
		verbs := w.verbs(it)
		objects := w.objects(it, w.and)
		if len(it.things) == 0 && takesData(it.actions[len(it.actions)-1]) {
			objects = " " + w.data
		}
		parts = append(parts, series(verbs, w.and)+objects)
	}
	if slices.ContainsFunc(items, func(it item) bool { return it.more }) {
		return lead + series(parts, ","+w.and) + w.more
	}
	return lead + series(parts, ","+w.and)
}

// takesData reports whether "data" makes sense as the object of a.
func takesData(a *lexicon.Action) bool {
	return a.Impact == lexicon.Reads || a.KindOf == nil && a != act("run") || a == act("manage")
}

// denial writes "cannot delete anything, or merge pull requests".
func (w *writer) denial(items []item) string {
	or := [2]string{" or ", " ou "}[w.lang]
	var parts []string
	for _, it := range items {
		objects := w.objects(it, or)
		if len(it.things) == 0 {
			objects = " " + w.anything
		}
		parts = append(parts, series(w.verbs(it), or)+objects)
	}
	if w.lang == French {
		return "ne permet pas " + strings.Join(parts, ", ni ")
	}
	return "cannot " + series(parts, ", or ")
}

func (w *writer) verbs(it item) []string {
	var verbs []string
	for _, a := range it.actions {
		// A server may have a hidden tool that is called just "delete".
		i := max(slices.IndexFunc(a.Verbs[w.lang], func(verb string) bool { return !w.hiddenNames[verb] }), 0)
		verb := a.Verbs[w.lang][i]
		if it.again {
			verb = [2]string{"view", "voir"}[w.lang]
		}
		if len(it.things) > 0 {
			verb += particle(a, w.lang)
		}
		switch {
		case w.lang == French && strings.ContainsAny(text.Fold(verb)[:1], "aeiou"):
			verb = "d'" + verb
		case w.lang == French:
			verb = "de " + verb
		}
		verbs = append(verbs, verb)
	}
	return verbs
}

func (w *writer) objects(it item, conjunction string) string {
	var objects []string
	for _, t := range it.things {
		objects = append(objects, w.article(t, it.actions[len(it.actions)-1])+t.plural[w.lang])
	}
	if len(objects) == 0 {
		return ""
	}
	return " " + series(objects, conjunction)
}

func (w *writer) article(t thing, last *lexicon.Action) string {
	if w.lang == English {
		return ""
	}
	// The nouns of the lexicon that have no plural.
	if article, ok := map[string]string{"documentation": "la ", "weather": "la ", "code": "le ", "storage": "le ", "stock": "les "}[t.key]; ok {
		return article
	}
	switch {
	case last == act("reply") || last == act("react"):
		return "aux "
	case last.Impact == lexicon.Reads:
		return "les "
	}
	return "des "
}

// particle returns what comes between a verb and its object.
func particle(a *lexicon.Action, lang Language) string {
	return map[string][2]string{"comment": {" on"}, "reply": {" to"}, "react": {" to"}, "click": {" with", " avec"}}[a.Name][lang]
}
