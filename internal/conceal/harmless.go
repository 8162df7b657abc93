package conceal

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/text"
)

// mask stands for a variable in the text that is judged. No setting can hold it.
const mask = "\x00"

// masked returns a setting's text with its variables masked, and again with their defaults.
func masked(parts []config.Part) (bare, withDefaults string) {
	for _, part := range parts {
		if part.Variable == "" {
			bare, withDefaults = bare+part.Text, withDefaults+part.Text
		} else {
			bare, withDefaults = bare+mask, withDefaults+cmp.Or(part.Text, mask)
		}
	}
	return bare, withDefaults
}

// Harmless reports whether a connection setting can be shown, whichever it is.
func Harmless(spelling string) bool {
	_, token := CutScheme(spelling)
	bare, withDefaults := masked(config.Parts(token))
	return isPlainURL(bare) && isPlainURL(withDefaults)
}

// isBlank reports whether s has nothing of its own but separators.
func isBlank(s string) bool { return strings.Trim(s, mask+" :/") == "" }

// isSwitch reports whether s is one of the few words that turn something on or off.
func isSwitch(s string) bool {
	return among(strings.ToLower(s), "true false yes no on off 0 1 debug info warn warning error production development stdio")
}

// isPlainURL reports whether a URL has no user, path or query but variables and
// the words that many servers' paths share.
func isPlainURL(s string) bool {
	scheme, rest, absolute := strings.Cut(s, "://")
	if !absolute {
		scheme, rest = "http", s
	}
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	user := authority[:max(strings.LastIndex(authority, "@"), 0)]
	if !among(strings.ToLower(scheme), "http https") || !isBlank(user) || !absolute && !isBlank(authority) || strings.Contains(s, "#") {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if !isBlank(segment) && !among(segment, "mcp sse api s rpc http stream messages server readonly v0 v1 v2 v3 v4") {
			return false
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); !isBlank(pair) && (value != mask || !isWords(name, "_-")) {
			return false
		}
	}
	return true
}

// isWords reports whether s is short words between these separators. A long run
// of letters, or one that mixes in several digits, is likely to be random.
func isWords(s, separators string) bool {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(separators+mask, r) }) {
		digits := 0
		for _, r := range word {
			if unicode.IsDigit(r) {
				digits++
			} else if !unicode.IsLetter(r) {
				return false
			}
		}
		if len(word) > len("modelcontextprotocol") || digits > 2 && len(word) > 5 {
			return false
		}
	}
	return true
}

// namesSecret reports whether a flag or a variable is named like a credential.
func namesSecret(name string) bool {
	return slices.ContainsFunc(text.Identifier(name), func(w text.Word) bool {
		return among(w.Text, "pat pin pw pwd dsn") || slices.ContainsFunc(
			strings.Fields("key token secret pass auth credential cookie bearer session"),
			func(sign string) bool { return strings.Contains(w.Text, sign) })
	})
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
