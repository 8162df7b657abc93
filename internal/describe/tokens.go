package describe

import (
	_ "embed" // for the grammar
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// role is the set of parts that a token can play in a sentence.
type role uint64

// The roles of words, in the order of roleNames, and then those of punctuation.
const (
	determiner  role = 1 << iota // the, les
	indefinite                   // a, new
	pronoun                      // them
	and                          //
	or                           //
	of                           //
	towards                      // a preposition that can lead to a verb's object: comment on
	preposition                  // any other
	about                        // a preposition that leads to subject matter
	purpose                      // to, pour
	not                          //
	ne                           // the first half of a French negation
	no                           // negates a noun
	without                      //
	but                          //
	except                       //
	only                         //
	readOnly                     //
	full                         // full access
	modal                        // leads to a verb: can, lets you, permet de
	copula                       // is
	possible                     // said of an action that is offered
	off                          // said of one that is not
	condition                    // opens a clause that promises nothing: before, if, how
	consequence                  // so, because
	relative                     // which
	use                          // sends the reader somewhere
	self                         // this server
	elsewhere                    // not this server
	past                         // of another time or server: previously, unlike
	subject                      // starts a clause: it, vous
	someone                      // a person who may do what the model may not
	narrow                       // makes a denial partial: other people's, in bulk
	hedge                        // mostly
	means                        // a noun to read through: "search tool", "possibilité de"
	filler                       // changes nothing
	attempt                      // any request to
	fails                        // said of an attempt
	succeeds                     //
	intact                       // untouched
	empty                        // says nothing of a subject

	comma
	colon
	dash
	openBracket
	closeBracket
	stop
	bullet

	punctuation = comma | colon | dash | openBracket | closeBracket | stop | bullet
	coordinator = and | or | comma
)

const roleNames = `determiner indefinite pronoun and or of towards preposition about purpose not ne no without but except only
	read-only full modal copula possible off condition consequence relative use self elsewhere past subject someone narrow hedge means filler
	attempt fails succeeds intact empty`

//go:embed grammar.txt
var grammarFile string

// grammar gives the roles of a phrase by language.
var grammar = sync.OnceValue(func() lexicon.Phrases[[2]role] {
	phrases, names := lexicon.Phrases[[2]role]{}, strings.Fields(roleNames)
	for line := range lexicon.Lines(grammarFile) {
		fields, lang := strings.Fields(line), English
		if fields[1] == "fr" {
			lang = French
		}
		for _, word := range fields[2:] {
			phrases.Edit(lexicon.Spelling(word), func(roles *[2]role) { roles[lang] |= 1 << slices.Index(names, fields[0]) })
		}
	}
	return phrases
})

// token is a term, a tool's name or a punctuation mark.
type token struct {
	lexicon.Term
	roles  role
	verb   lexicon.Verb // its reading as a verb in lang
	lang   Language
	proper bool        // capitalised within a sentence, like a product's name
	tool   *capability // the tool that it names
}

func (t token) is(roles role) bool { return t.roles&roles != 0 }

func (t token) span() Span { return Span{t.Start, t.End} }

// Detect returns the language of a text: English, unless it has more signs of French.
func Detect(text string) Language { return detect(text, English) }

func detect(s string, fallback Language) Language {
	s = text.Prefix(s, MaxDescription)
	lead := 0 // of French
	for _, word := range lexicon.Terms(text.Words(s)) {
		roles, _ := grammar().Longest([]text.Word{word.Word})
		english, french := roles[English] != 0 || word.Knows(English), roles[French] != 0 || word.Knows(French)
		switch {
		case strings.ContainsAny(s[word.Start:word.End], "éèêàâçùûôîÉÈÀ"), french && !english:
			lead++
		case english && !french:
			lead--
		}
	}
	switch {
	case lead > 0:
		return French
	case lead < 0:
		return English
	}
	return fallback
}

// tokenise splits a description into tokens. Each sentence has its own
// language, since some descriptions say everything twice.
func tokenise(description string, tools map[string]*capability) []token {
	words, overall := text.Words(description), Detect(description)
	var tokens []token
	for len(words) > 0 {
		n := 1
		for n < len(words) && marks(description, words[n-1].End, words[n].Start)&(stop|bullet) == 0 {
			n++
		}
		lang := detect(description[words[0].Start:words[n-1].End], overall)
		start := len(tokens)
		tokens = appendSentence(tokens, description, words[:n], lang, tools)
		tokens = append(tokens[:start], paraphrase(tokens[start:])...)
		if words = words[n:]; len(words) > 0 {
			tokens = appendMarks(tokens, description, words[0].Start)
		}
	}
	return append(tokens, token{roles: stop})
}

func appendSentence(tokens []token, source string, words []text.Word, lang Language, tools map[string]*capability) []token {
	if lang == French {
		rejoinVerbs(words)
	}
	for i := 0; i < len(words); {
		if i > 0 {
			tokens = appendMarks(tokens, source, words[i].Start)
		}
		t, n := identifier(source, words[i:], tools)
		if n == 0 {
			t, n = phrase(source, words[i:], lang)
		}
		first, _ := utf8.DecodeRuneInString(source[t.Start:])
		t.lang, t.proper = lang, i > 0 && unicode.IsUpper(first)
		tokens, i = append(tokens, t), i+n
	}
	return tokens
}

// rejoinVerbs turns "ne met pas à jour" into "ne met à jour pas".
func rejoinVerbs(words []text.Word) {
	for i := range words {
		if !slices.Contains([]string{"met", "mettent", "mettre", "mettez"}, words[i].Text) {
			continue
		}
		for j := i + 2; j+1 < len(words) && j <= i+4; j++ {
			if words[j].Text == "a" && words[j+1].Text == "jour" {
				for k := j - 1; k > i; k-- {
					words[k+2].Text = words[k].Text
				}
				words[i+1].Text, words[i+2].Text = "a", "jour"
				break
			}
		}
	}
}

// identifier reads a tool's name, or anything else with an underscore, as one
// token. A name that is a plain word counts only in backquotes.
func identifier(source string, words []text.Word, tools map[string]*capability) (token, int) {
	start, n, underscore := words[0].Start, 1, false
	for ; n < min(len(words), maxPhrase*2); n++ {
		gap := source[words[n-1].End:words[n].Start]
		if strings.Trim(gap, "_-.") != "" {
			break
		}
		underscore = underscore || strings.Contains(gap, "_")
	}
	name := source[start:words[n-1].End]
	tool := tools[name]
	plain := len(text.Identifier(name)) == 1 && !strings.HasSuffix(source[:start], "`")
	if !underscore && (tool == nil || plain) {
		return token{}, 0
	}
	return token{Term: lexicon.Term{Word: text.Word{Text: name, Start: start, End: words[n-1].End}}, tool: tool}, n
}

// maxPhrase is the most words in a phrase of the lexicon or the grammar.
const maxPhrase = 5

func phrase(source string, words []text.Word, lang Language) (token, int) {
	n := 1
	for n < min(len(words), maxPhrase) && marks(source, words[n-1].End, words[n].Start) == 0 {
		n++
	}
	words = words[:n]
	term, n := lexicon.First(words)
	roles, length := grammar().Longest(words)
	for length > 1 && roles[lang] == 0 {
		roles, length = grammar().Longest(words[:length-1])
	}
	if length > n {
		return token{Term: lexicon.Term{Word: lexicon.Join(words[:length])}, roles: roles[lang]}, length
	}
	term.Entry = term.In(lang)
	t := token{Term: term, verb: term.Verbs[lang]}
	if length == n {
		t.roles = roles[lang]
	}
	if lang == French && t.verb.Is(lexicon.Participle) {
		t.verb.Form = byAccent(source[t.Start:t.End], t.verb.Form)
	}
	return t, n
}

// byAccent tells "supprimé" from "supprime", where the writer used accents.
func byAccent(written string, forms lexicon.Form) lexicon.Form {
	ending := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(written), "s"), "e")
	if strings.HasSuffix(ending, "é") && strings.ToLower(written) != "crée" && !strings.HasSuffix(written, "ccède") {
		return lexicon.Participle
	}
	return forms
}

// appendMarks appends the punctuation between the last token and offset end.
func appendMarks(tokens []token, source string, end int) []token {
	start := tokens[len(tokens)-1].End
	found := marks(source, start, end)
	for _, mark := range []role{closeBracket, comma, and, colon, dash, stop, bullet, openBracket} {
		if found&mark != 0 {
			tokens = append(tokens, token{Term: lexicon.Term{Word: text.Word{Start: start, End: start}}, roles: mark})
		}
	}
	return tokens
}

// marks returns the punctuation in source[start:end], which lies between two words.
func marks(source string, start, end int) role {
	gap := source[start:end]
	if gap == " " || gap == "-" || gap == "." || strings.HasPrefix(gap, ".") && endsInAbbreviation(source[:start]) {
		return 0
	}
	var found role
	for _, r := range gap {
		switch r {
		case ',':
			found |= comma
		case '/', '&', '+':
			found |= and
		case ':', '→', '=':
			found |= colon
		case '(', '[':
			found |= openBracket
		case ')', ']':
			found |= closeBracket
		case '.', '!', '?', ';', '|', '…':
			found |= stop
		case '-', '–', '—', '•', '*', '·':
			found |= dash
		}
	}
	if strings.HasSuffix(gap, "*") || strings.HasPrefix(gap, "*") { // Markdown emphasis
		found &^= dash
	}
	if _, line, broken := strings.Cut(gap, "\n"); broken {
		return found&^dash | lineBreak(line, source[end:], found)
	}
	return found
}

func endsInAbbreviation(s string) bool {
	return slices.ContainsFunc([]string{"e.g", "i.e", " ex", "(ex", " cf"}, func(short string) bool { return strings.HasSuffix(s, short) })
}

// lineBreak tells a new item or paragraph from a line that was merely wrapped.
func lineBreak(indent, rest string, before role) role {
	first, _ := utf8.DecodeRuneInString(rest)
	numbered := strings.IndexAny(strings.TrimLeft(text.Prefix(rest, 4), "0123456789"), ".)") == 0
	switch {
	case strings.ContainsAny(indent, "-–—•*·+") || numbered || before&colon != 0:
		return bullet
	case strings.Contains(indent, "\n") || unicode.IsUpper(first):
		return stop
	}
	return 0
}
