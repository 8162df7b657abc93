package text

import (
	_ "embed" // for the stop words
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/french"
	"golang.org/x/text/unicode/norm"
)

// Word is a run of letters and digits.
type Word struct {
	Text       string // after [Fold]
	Start, End int    // bytes of the text that it came from
}

// Words splits prose at everything but letters and digits, so "GitHub" is one
// word and "l'agenda" two.
func Words(s string) []Word { return split(s, false) }

// Identifier splits like [Words] and also at changes of case, so that
// "getHTTPStatus" is get, http and status.
func Identifier(s string) []Word { return split(s, true) }

func split(s string, atCase bool) []Word {
	words := make([]Word, 0, len(s)/6+1)
	start, previous := -1, ' '
	for i, r := range s {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || start >= 0 && unicode.IsMark(r)
		if start >= 0 && (!inWord || atCase && startsHump(previous, s[i:])) {
			words = append(words, Word{Fold(s[start:i]), start, i})
			start = -1
		}
		if inWord && start < 0 {
			start = i
		}
		previous = r
	}
	if start >= 0 {
		words = append(words, Word{Fold(s[start:]), start, len(s)})
	}
	return words
}

// startsHump reports whether rest begins a new word of a camel-case name.
func startsHump(previous rune, rest string) bool {
	r, size := utf8.DecodeRuneInString(rest)
	if !unicode.IsUpper(r) {
		return false
	}
	if !unicode.IsUpper(previous) {
		return true
	}
	next, nextSize := utf8.DecodeRuneInString(rest[size:])
	after, _ := utf8.DecodeRuneInString(rest[size+nextSize:])
	pluralAcronym := next == 's' && !unicode.IsLower(after) // "URLs"
	return unicode.IsLower(next) && !pluralAcronym
}

// Fold returns s in lower case, without accents or ligatures.
func Fold(s string) string {
	s = strings.ToLower(s)
	if !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	var b strings.Builder
	for _, r := range norm.NFKD.String(s) {
		switch {
		case r == 'œ':
			b.WriteString("oe")
		case r == 'æ':
			b.WriteString("ae")
		case !unicode.Is(unicode.Mn, r):
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}

// StemEnglish returns the folded Snowball stem of an English word.
func StemEnglish(word string) string { return stem(word, english.Stem) }

// StemFrench returns the folded Snowball stem of a French word. The stemmer
// reads accents, so give it the word as it was written.
func StemFrench(word string) string { return stem(word, french.Stem) }

// maxStemmed is longer than any real word; the stemmers copy the word at each edit.
const maxStemmed = 64

func stem(word string, stemmer func(*snowballstem.Env) bool) string {
	if len(word) > maxStemmed || !utf8.ValidString(word) {
		return Fold(word)
	}
	env := snowballstem.NewEnv(norm.NFC.String(strings.ToLower(word)))
	stemmer(env)
	return Fold(env.Current())
}

//go:embed stopwords.txt
var stopWordList string

var stopWords = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(stopWordList) {
		set[word] = true
	}
	return set
})

// IsStopWord reports whether a folded word is French or English grammar that
// says nothing about a subject.
func IsStopWord(word string) bool { return stopWords()[word] }
