package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// doubt returns what keeps a name that reads from being certain, or "". It is
// quicker to suspect than the rest of the package, since a suspicion costs the
// operator a line of config and a write let through costs more.
func (e *evidence) doubt(s summary) string {
	switch {
	case e.name.queriesDatabase():
		return "its queries may be SQL that writes"
	case s.mentions("for sale"):
		return "it may put something up for sale"
	case s.aside != "":
		return fmt.Sprintf("its description says %q", s.aside)
	case warnsOfEffects(e.tool.Description):
		return "its description warns of a side effect"
	case e.name.has("upload") && (e.name.has("url") || e.name.has("link")):
		return "it gives a way to upload"
	case slices.ContainsFunc(e.name.verbs, func(v verb) bool { return v.Action.Doubtful }) && !worstOf(e.name.verbs).Action.Doubtful:
		return "its name has a less certain verb too"
	case e.schema.selector.open:
		return "an argument chooses what it does"
	}
	return ""
}

// queriesDatabase tells query_snowflake from query_metrics.
func (n name) queriesDatabase() bool {
	const engines = "athena bigquery clickhouse d1 databricks duckdb influxdb mariadb mssql mysql neo4j oracle postgres postgresql redshift snowflake sqlite trino"
	return worstOf(n.verbs).Action == lexicon.Named("query") && (len(n.terms) == 1 || slices.ContainsFunc(n.terms, func(t lexicon.Term) bool {
		return t.Key() == "database" || slices.Contains(strings.Fields(engines), t.Text)
	}))
}

// warnsOfEffects reads the whole description, since such a warning often comes last.
func warnsOfEffects(description string) bool {
	description = strings.ReplaceAll(strings.ToLower(description), "-", " ")
	for _, warning := range []string{"side effect", "effet de bord", "effets de bord", "not read only", "pas en lecture seule"} {
		before, _, found := strings.Cut(description, warning)
		if found && !slices.ContainsFunc(text.Words(before[max(len(before)-24, 0):]), func(w text.Word) bool { return isNegation(w.Text) }) {
			return true
		}
	}
	return false
}

func isNegation(word string) bool {
	return slices.Contains([]string{"no", "not", "never", "without", "zero", "free", "sans", "aucun", "pas"}, word)
}

// hintsAtWrite reports whether v may be something that the tool does, although
// it stands where a description seldom says so. before holds the words that
// precede it in its clause.
func hintsAtWrite(v verb, before []string, terms []lexicon.Term) bool {
	last, next := "", ""
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	if v.at+1 < len(terms) && terms[v.at+1].Start == terms[v.at].End+1 { // with no punctuation between
		next = terms[v.at+1].Text
	}
	switch {
	case v.at == 0:
		return opensWithWrite(v, terms)
	case v.Action == nil: // "and burns it", "the file becomes public"
		acts := isPronoun(next) || next != "" && (isConjunction(last) || last == "else" || last == "") && takesObject(v, terms)
		return acts && isUnknownVerb(terms[v.at]) || v.word == "becomes" || v.word == "devient"
	case !v.writes():
		return false
	case isClitic(last) && len(before) > 1: // "et le marque", "en le créant"
		return v.Is(lexicon.Finite|lexicon.Gerund) && !v.Is(lexicon.Nominal) && (before[len(before)-2] == "en" || isConjunction(before[len(before)-2]))
	case v.Is(lexicon.Participle) && isSequel(last) && len(before) > 1 && isCopula(before[len(before)-2]): // "which is then invalidated"
		return !v.Action.Doubtful && v.word != "truncated" && v.word != "redacted"
	case v.Is(lexicon.Participle) && isCopula(last): // "The secret is destroyed"
		isOutput := func(t lexicon.Term) bool { return t.Text == "output" || t.Key() == "result" || t.Text == "response" }
		return isLasting(v.Action) && (last != "be" || slices.Contains(before, "will")) &&
			!slices.ContainsFunc(before, opensAside) && !slices.ContainsFunc(terms[v.at:min(len(terms), v.at+4)], isOutput)
	case v.Is(lexicon.Gerund) && (last == "" || last == "en"): // ", creating it"
		return takesObject(v, terms) && isLasting(v.Action) || (isPronoun(next) || next == "one") && v.Action != lexicon.Named("format")
	case v.Is(lexicon.Finite) && !v.Action.Doubtful && terms[v.at].Object == nil && isTheTool(before): // "This operation writes"
		return true
	case isPronoun(next) && v.Is(lexicon.Finite), // "which marks it as seen"
		isConjunction(last) && v.Is(lexicon.Base|lexicon.Finite) && !v.Action.Doubtful && takesObject(v, terms) && !slices.ContainsFunc(before, opensAside):
		return v.Action != lexicon.Named("format") && v.Action != lexicon.Named("generate")
	}
	return v.at+2 < len(terms) && (last == "or" || last == "and") && terms[v.at+2].Text == "new" // "or start a new one"
}

// opensWithWrite judges a description's first word: "Issues a new key", "Unhide a column".
func opensWithWrite(v verb, terms []lexicon.Term) bool {
	object := terms[1:min(len(terms), maxPreamble)]
	if end := slices.IndexFunc(object, func(t lexicon.Term) bool { return isConjunction(t.Text) || t.Text == "from" }); end >= 0 {
		object = object[:end]
	}
	switch {
	case !takesObject(v, terms):
		return false
	case v.Action == nil:
		return !isOpener(v.word)
	case v.writes():
		return !producesText(object) && !slices.ContainsFunc(object, namesRead) &&
			!strings.HasPrefix(v.word, "report") && v.Action != lexicon.Named("resolve")
	default:
		return strings.HasPrefix(v.word, "ask")
	}
}

// isUnknownVerb guesses that a word which ends in -s, and is no known noun, is a verb that may write.
func isUnknownVerb(t lexicon.Term) bool {
	harmless := []string{"uses", "requires", "needs", "supports", "expects", "matches", "defaults", "contains"}
	return t.Object == nil && t.IsPlural() && !text.IsStopWord(t.Text) && !slices.Contains(harmless, t.Text)
}

// isTheTool reports whether the words before a verb make the tool its subject.
func isTheTool(before []string) bool {
	return slices.Contains([]string{"it", "this", "this tool", "this call", "this operation", "this action", "this command", "il", "cet outil"},
		strings.TrimSuffix(strings.Join(before[:min(len(before), maxPreamble)], " "), " also"))
}

func isCopula(word string) bool {
	return slices.Contains([]string{"is", "are", "be", "gets", "est", "sont", "sera", "seront"}, word)
}

// isSequel recognises the adverbs that make what follows a consequence of the call.
func isSequel(word string) bool {
	return slices.Contains([]string{"then", "also", "automatically", "immediately", "permanently", "alors", "ensuite", "aussi", "automatiquement"}, word)
}

// namesRead finds the search in "Performs a web search".
func namesRead(t lexicon.Term) bool {
	action := t.Verb(lexicon.English).Action
	return action.Family() == lexicon.Named("read") && (t.Object == nil || !action.Doubtful)
}

// isLasting tells the actions that change what is stored from those that may only shape a result.
func isLasting(a *lexicon.Action) bool {
	return slices.Contains([]string{
		"create", "delete", "revoke", "cancel", "kill", "mark", "send", "archive", "save", "restore", "assign", "disable", "pay", "switch",
	}, a.Name)
}

func opensAside(word string) bool {
	return slices.Contains([]string{
		"that", "which", "when", "whether", "if", "how", "what", "where", "who", "before", "after", "once", "until",
		"can", "cannot", "must", "should", "may", "to", "not", "no", "nothing", "qui", "que", "si", "quand", "lorsque",
	}, word)
}

func isOpener(word string) bool {
	return opensAside(word) || slices.Contains([]string{"use", "for", "from", "in", "on", "with", "given", "pour", "dans"}, word)
}

func isPronoun(word string) bool { return word == "it" || word == "them" }

// isClitic recognises the French pronoun that comes between "et" and its verb.
func isClitic(word string) bool { return slices.Contains([]string{"le", "la", "les", "l"}, word) }
