package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mention returns the offset at which prose holds name as a whole identifier, or
// -1. "get_contact" is not mentioned by "get_contact_details", but it is by
// "crm__get_contact", which is how clients prefix it.
func Mention(prose, name string) int {
	for from := 0; name != ""; from++ {
		i := strings.Index(prose[from:], name)
		if i < 0 {
			break
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(prose[:from])
		after, _ := utf8.DecodeRuneInString(prose[from+len(name):])
		if (!inIdentifier(before) || strings.HasSuffix(prose[:from], "__")) && !inIdentifier(after) {
			return from
		}
	}
	return -1
}

func inIdentifier(r rune) bool {
	return r == '_' || r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// Sentences splits prose so that the pieces add up to it. A piece ends with its
// punctuation and the space that follows, or with its line.
func Sentences(prose string) []string {
	var sentences []string
	start, ended := 0, false
	for i, r := range prose {
		if ended && !unicode.IsSpace(r) {
			sentences, start, ended = append(sentences, prose[start:i]), i, false
		}
		ended = ended || r == '\n' || r == '。' || r == ' ' && endsSentence(prose[start:i])
	}
	return append(sentences, prose[start:])
}

func endsSentence(s string) bool {
	s = strings.TrimRight(s, `)"'*`+"`")
	if strings.HasSuffix(s, "e.g.") || strings.HasSuffix(s, "i.e.") {
		return false
	}
	if len(s) <= len("99.") && strings.Trim(s, "0123456789") == "." { // the number of a list item
		return false
	}
	return strings.HasSuffix(s, ".") || strings.HasSuffix(s, "!") || strings.HasSuffix(s, "?")
}
