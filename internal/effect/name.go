package effect

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// verb is an action and the word that gave it. The zero verb is none.
type verb struct {
	lexicon.Verb
	word string
	at   int // its place among the terms around it
}

func (v verb) impact() lexicon.Impact {
	if v.Action == nil {
		return 0
	}
	return v.Action.Impact
}

func (v verb) writes() bool { return v.impact() > lexicon.Reads }

// worstOf returns the most harmful verb; of equals, the first that is not doubtful.
func worstOf(verbs []verb) (worst verb) {
	for _, v := range verbs {
		if v.impact() > worst.impact() || v.impact() == worst.impact() && worst.Action.Doubtful && !v.Action.Doubtful {
			worst = v
		}
	}
	return worst
}

// name is an identifier with its verbs told from its nouns.
type name struct {
	terms []lexicon.Term
	verbs []verb
	sure  bool // it has no other reasonable reading
	// prefixed is true of kv_list and shuffle_list, which only a description tells apart.
	prefixed bool
}

func (n name) reads() bool { return worstOf(n.verbs).impact() == lexicon.Reads }

func (n name) writes() bool {
	worst := worstOf(n.verbs)
	return worst.writes() && !worst.Action.Doubtful
}

// umbrella reports whether the name leaves open what the tool does, as label_write does.
func (n name) umbrella() bool {
	worst := worstOf(n.verbs)
	return worst.Action == nil || worst.Action.Family() == lexicon.Named("write") || worst.Action.Family() == lexicon.Named("run")
}

// computes reports whether the name's verb only yields an answer, given its
// object: generate_report and resolve_username, but not generate_token and resolve_thread.
func (n name) computes() bool {
	if len(n.verbs) != 1 {
		return false
	}
	about := func(keys ...string) bool {
		return slices.ContainsFunc(n.terms, func(t lexicon.Term) bool { return slices.Contains(keys, t.Key()) })
	}
	switch n.verbs[0].word {
	case "generate", "build", "generer":
		return producesText(n.terms)
	case "resolve":
		return about("id", "name", "username", "handle", "address", "domain", "dns", "hostname", "website", "path", "symbol", "reference")
	case "snapshot", "capture", "take":
		return about("page", "browser", "screen", "ui", "screenshot")
	case "start", "run", "perform":
		return n.terms[len(n.terms)-1].Text == "search"
	}
	return false
}

func producesText(terms []lexicon.Term) bool {
	return slices.ContainsFunc(terms, func(t lexicon.Term) bool {
		return t.Object.Is(lexicon.Code) || slices.Contains([]string{
			"report", "summary", "release note", "changelog", "query", "code", "type", "diagram", "context", "deeplink", "list", "detail",
		}, t.Key())
	})
}

func (n name) endsInFacet() bool {
	if len(n.terms) == 0 {
		return false
	}
	last := n.terms[len(n.terms)-1]
	return slices.Contains([]string{"detail", "status", "statistic", "metric", "history", "summary", "log", "documentation"}, last.Key())
}

func (n name) language() lexicon.Language {
	if len(n.verbs) > 0 && n.terms[n.verbs[0].at].Verbs[lexicon.French] == n.verbs[0].Verb {
		return lexicon.French
	}
	return lexicon.English
}

// nouns returns the terms that are not verbs, on either side of the main one.
func (n name) nouns() (before, after []lexicon.Term) {
	for i, term := range n.terms {
		term.Entry = term.In(n.language())
		switch {
		case slices.ContainsFunc(n.verbs, func(v verb) bool { return v.at == i }):
		case len(n.verbs) > 0 && i < n.verbs[0].at:
			before = append(before, term)
		default:
			after = append(after, term)
		}
	}
	return before, after
}

// maxName is far above the 128 characters that MCP allows a name. What lies
// beyond is not read, so such a name is never sure.
const maxName = 512

// parseName finds the main verb of an identifier and those joined to it. Names
// put the verb first (list_boards), last (board_list) or after a prefix, and
// many verbs are nouns too, so the least ambiguous one wins. If all are more
// often nouns, as in post_message, prefer may choose; it may be nil.
func parseName(identifier string, prefer func(candidates []verb, likeliest verb) verb) name {
	n := name{terms: lexicon.Terms(text.Identifier(text.Prefix(identifier, maxName)))}
	var candidates []verb
	for i := range n.terms {
		if v := n.verbAt(i); v.Action != nil {
			candidates = append(candidates, v)
		}
	}
	if len(candidates) == 0 {
		return n
	}
	main := slices.MaxFunc(candidates, func(a, b verb) int { return n.weight(a) - n.weight(b) })
	if main.Ambiguity == lexicon.MostlyNoun && prefer != nil {
		main = prefer(candidates, main)
	}
	aspect := main.writes() && main.Ambiguity == lexicon.MostlyVerb && n.endsInFacet() // import_status
	n.verbs, n.sure = []verb{main}, main.Ambiguity != lexicon.MostlyNoun && !aspect
	for _, v := range candidates {
		switch {
		case v.at == main.at:
		case n.joined(v.at) || n.joined(v.at+2) || v.writes() && n.actsBeside(v, main):
			n.verbs = append(n.verbs, v)
		case v.writes() && !main.writes() && n.mayActBeside(v, main):
			n.sure = false
		}
	}
	n.prefixed = n.sure && len(n.terms) == 2 && main.at == 1
	if n.reads() && (len(identifier) > maxName || n.hidesVerb(main) || n.has("off")) {
		n.sure = false
	}
	return n
}

func (n name) verbAt(i int) verb {
	term := n.terms[i]
	v := term.Verbs[lexicon.English]
	if french := term.Verbs[lexicon.French]; !v.Is(lexicon.Base) && french.Action != nil && !term.Knows(lexicon.English) {
		if french.Is(lexicon.Base) || (i == 0 || n.joined(i)) && french.Is(lexicon.Finite|lexicon.Nominal) && term.Object == nil ||
			i == len(n.terms)-1 && french.Is(lexicon.Nominal) && !term.IsPlural() && term.Object == nil {
			return verb{french, term.Text, i}
		}
	}
	switch {
	case term.Text == "new" && i > 0 && i < len(n.terms)-1:
	case v.Is(lexicon.Base), v.Is(lexicon.Finite) && v.Ambiguity == lexicon.OnlyVerb:
		return verb{v, term.Text, i}
	case !term.Knows(lexicon.English):
		return verb{derived(term.Text), term.Text, i}
	}
	return verb{}
}

// derived reads unstar and republish as changes.
func derived(word string) lexicon.Verb {
	if strings.HasPrefix(word, "un") || strings.HasPrefix(word, "re") {
		if root := lexicon.Lookup(word[2:]).Verbs[lexicon.English]; root.Is(lexicon.Base) && root.Action.Impact > lexicon.Reads {
			return lexicon.Verb{Action: lexicon.Named("mark"), Form: lexicon.Base}
		}
	}
	return lexicon.Verb{}
}

// weight ranks the candidates for main verb.
func (n name) weight(v verb) int {
	weight := [...]int{lexicon.OnlyVerb: 8, lexicon.MostlyVerb: 4, lexicon.MostlyNoun: 0}[v.Ambiguity]
	switch {
	case v.at > 0 && slices.Contains([]string{"as", "comme", "by", "par"}, n.terms[v.at-1].Text):
		return -1 // mark_as_read, get_release_by_tag
	case v.Action.Doubtful && v.Ambiguity == lexicon.OnlyVerb && v.at > 0:
		weight = 5
	case v.Action.Doubtful && v.at > 0:
		weight--
	}
	switch {
	case v.at == 0 && !v.Action.Doubtful, v.at == 0 && v.Ambiguity != lexicon.MostlyNoun:
		weight += 2
	case v.at == len(n.terms)-1 && v.Ambiguity != lexicon.OnlyVerb && v.Action != lexicon.Named("email"):
		weight++
	}
	return weight
}

// joined reports whether a conjunction comes just before term i.
func (n name) joined(i int) bool {
	return i > 0 && i < len(n.terms) && isConjunction(n.terms[i-1].Text)
}

func isConjunction(word string) bool {
	return slices.Contains([]string{"and", "or", "then", "n", "et", "ou", "puis"}, word)
}

// actsBeside reports whether v, a write, is a verb although main is one too.
func (n name) actsBeside(v, main verb) bool {
	last := v.at == len(n.terms)-1
	switch v.Ambiguity {
	case lexicon.OnlyVerb:
		// In get_create_fields, "create" may only say which fields.
		return !v.Action.Doubtful && (last || v.at < main.at || main.writes() || v.impact() == lexicon.Destroys)
	case lexicon.MostlyVerb:
		return v.impact() == lexicon.Destroys && last || v.at == 0 && main.word == "read"
	default:
		return false
	}
}

// mayActBeside reports whether v, a write, could be the verb in place of main, a read.
func (n name) mayActBeside(v, main verb) bool {
	last := v.at == len(n.terms)-1
	switch {
	case v.Ambiguity == lexicon.OnlyVerb, v.impact() == lexicon.Destroys:
		return true
	case main.Ambiguity == lexicon.OnlyVerb && main.word != "read":
		return v.at == 0 && v.Ambiguity == lexicon.MostlyVerb || v.word == "set" && (!last || v.at == main.at+1)
	case v.at > main.at:
		return v.Ambiguity == lexicon.MostlyVerb && !n.terms[len(n.terms)-1].IsPlural() || last && n.terms[v.at].Object == nil
	}
	return v.Ambiguity == lexicon.MostlyVerb || v.at == 0 && n.terms[0].Object == nil
}

// hidesVerb reports whether a word that the lexicon does not know stands where
// a verb could: list_and_shred, board_list_shuffle, shuffle_list.
func (n name) hidesVerb(main verb) bool {
	for i, term := range n.terms {
		if term.Knows(lexicon.English) || term.Knows(lexicon.French) || term.IsPlural() || text.IsStopWord(term.Text) {
			continue
		}
		alone := main.at == len(n.terms)-1 && i == 0 && main.at == 1
		trailing := main.at > 0 && i == main.at+1 && i == len(n.terms)-1
		if n.joined(i) || n.joined(i+2) || main.Ambiguity != lexicon.OnlyVerb && (alone || trailing) {
			return true
		}
	}
	return false
}
