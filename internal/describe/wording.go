package describe

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// wording holds the fixed words of a written description in one language.
type wording struct {
	lang                       Language
	untitled, colon, readOnly  string
	can, canAlso, and          string
	moreThings, moreChanges    string
	data, operations, anything string
	noTools, nothingElse       string
	queries, commands          string
}

func wordings() [2]wording {
	return [2]wording{{
		lang: English, untitled: "Server", colon: ": ", readOnly: ", read-only",
		canAlso: "can also ", and: " and ", moreThings: ", among other things", moreChanges: ", among other changes",
		data: "data", operations: "operations", anything: "anything", queries: "database queries", commands: "commands",
		noTools: ": closed until its allow-list names a tool. Cannot read or change data.", nothingElse: "other operations are not available",
	}, {
		lang: French, untitled: "Serveur", colon: " : ", readOnly: " en lecture seule",
		can: "permet ", canAlso: "permet aussi ", and: " et ", moreThings: ", entre autres", moreChanges: ", entre autres modifications",
		data: "des données", operations: "des opérations", anything: "quoi que ce soit",
		queries: "requêtes sur la base", commands: "commandes système", //nolint:misspell // French
		noTools: " : fermé, faute d'outil dans sa liste d'autorisation. Ne permet ni de consulter ni de modifier des données.", nothingElse: "les autres opérations ne sont pas disponibles",
	}}
}

// titleOf makes a heading of a label's first few words. A label that is a common noun is translated.
func (w *writer) titleOf(label string) string {
	words := slices.DeleteFunc(text.Words(text.Prefix(label, 64)), func(word text.Word) bool { return word.Text == "mcp" || word.Text == "server" })
	if terms := lexicon.Terms(words); len(terms) == 1 && terms[0].Object != nil && !terms[0].Object.Is(lexicon.Facet|lexicon.Code) {
		switch t := terms[0]; {
		case t.Plural:
			return capitalised(t.PluralIn(w.lang))
		case !t.Knows(w.lang) && len(t.Text) > 3:
			return capitalised(t.Object.Singular[w.lang])
		}
	}
	var title []string
	for i, word := range words[:min(len(words), 3)] {
		written := w.spelt(label[word.Start:word.End])
		if written == strings.ToLower(written) && (i == 0 || lexicon.Lookup(word.Text).Object == nil && !text.IsStopWord(word.Text)) {
			written = capitalised(written)
		}
		title = append(title, written)
	}
	return strings.Join(title, " ")
}

// spelt gives a word its capitals: CRM, or GitHub if the tools write it so.
func (w *writer) spelt(word string) string {
	if slices.Contains([]string{"crm", "erp", "hr", "rh", "api", "sql", "db", "aws", "gcp", "ci", "cms", "kb"}, word) {
		return strings.ToUpper(word)
	}
	if lexicon.Lookup(word).Object != nil {
		return word
	}
	for _, tool := range w.tools[:min(len(w.tools), 50)] {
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

// sentences joins a heading, which keeps its own capitals, and those of the others that are not empty.
func sentences(heading string, others ...string) string {
	all := strings.TrimRight(heading, ". :") + "."
	for _, part := range others {
		if part != "" {
			all += " " + capitalised(part) + "."
		}
	}
	return all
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
		objects := w.objects(it, w.and)
		if objects == "" && it.isAboutData() {
			objects = " " + w.data
		}
		parts = append(parts, series(w.verbs(it), w.and)+cmp.Or(objects, " "+w.operations))
	}
	more := w.moreThings
	switch {
	case !slices.ContainsFunc(items, func(it item) bool { return it.more }):
		more = ""
	case items[0].actions[0].Impact > lexicon.Reads:
		more = w.moreChanges
	}
	return lead + series(parts, ","+w.and) + more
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
		if a.verb != "" && !w.hiddenNames[a.verb] {
			verb = a.verb
		}
		if it.again {
			verb = [2]string{"view", "voir"}[w.lang]
		}
		if len(it.things) > 0 {
			verb += particle(verb)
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
		objects = append(objects, w.article(t, it.actions[len(it.actions)-1].Action)+t.plural)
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
	// The nouns of the lexicon that have no plural, when read and when changed.
	articles, isMass := map[string][2]string{
		"documentation": {"la ", "de la "}, "météo": {"la ", "la "}, "code": {"le ", "du "}, "stockage": {"le ", "du "}, "clientèle": {"la ", "la "},
	}[t.plural]
	switch {
	case isMass && last == act("search"):
		return "dans " + articles[0]
	case isMass && last.Impact == lexicon.Reads:
		return articles[0]
	case isMass:
		return articles[1]
	case last == act("reply") || last == act("react"):
		return "aux "
	case last.Impact == lexicon.Reads:
		return "les "
	}
	return "des "
}

// particle returns what comes between a verb and its object.
func particle(verb string) string {
	switch verb {
	case "comment":
		return " on"
	case "reply", "respond", "react", "subscribe":
		return " to"
	case "interact":
		return " with"
	case "interagir":
		return " avec"
	case "basculer":
		return " entre"
	}
	return ""
}
