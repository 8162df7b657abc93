package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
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

// hintsAtWrite reports whether v may be something that the tool does, although
// it stands where a description seldom says so. before holds the words that
// precede it in its clause.
func hintsAtWrite(v verb, before []string, terms []lexicon.Term) bool {
	if v.at == 0 && v.Action == nil { // "Unhide a column"
		return takesObject(v, terms) && terms[0].Object == nil && !terms[0].IsPlural() && !isOpener(v.word)
	}
	if !v.writes() {
		return false
	}
	last := ""
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	switch {
	case v.at == 0: // "Issues a new key"
		object := terms[1:min(len(terms), maxPreamble)]
		return takesObject(v, terms) && !producesText(object) && !slices.ContainsFunc(object, namesRead) &&
			!strings.HasPrefix(v.word, "report") && v.Action != lexicon.Named("resolve")
	case isClitic(last) && len(before) > 1: // "et le marque", "en le créant"
		return v.Is(lexicon.Finite|lexicon.Gerund) && !v.Is(lexicon.Nominal) && (before[len(before)-2] == "en" || isConjunction(before[len(before)-2]))
	case v.Is(lexicon.Participle) && slices.Contains([]string{"is", "are", "be", "est", "sont", "sera"}, last): // "The secret is destroyed"
		isOutput := func(t lexicon.Term) bool { return t.Text == "output" || t.Key() == "result" || t.Text == "response" }
		return isLasting(v.Action) && (last != "be" || slices.Contains(before, "will")) &&
			!slices.ContainsFunc(before, opensAside) && !slices.ContainsFunc(terms[v.at:min(len(terms), v.at+4)], isOutput)
	case v.Is(lexicon.Gerund) && (last == "" || last == "en"): // ", creating it"
		return takesObject(v, terms) && (isLasting(v.Action) || !v.Action.Doubtful && isPronoun(terms[v.at+1].Text))
	}
	return v.at+2 < len(terms) && (last == "or" || last == "and") && terms[v.at+2].Text == "new" // "or start a new one"
}

// namesRead finds the search in "Performs a web search".
func namesRead(t lexicon.Term) bool {
	return t.Verb(lexicon.English).Action.Family() == lexicon.Named("read")
}

// isLasting tells the actions that change what is stored from those that may only shape a result.
func isLasting(a *lexicon.Action) bool {
	return slices.Contains([]string{"create", "delete", "revoke", "mark", "send", "archive"}, a.Name)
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
