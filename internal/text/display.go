// Package text handles words: splitting and stemming them, finding the nearest
// one, and showing other people's safely.
package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable escapes whatever a terminal would act on or hide, except line
// feeds and tabs.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		// The joiners are part of emoji and of several scripts.
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' || r == '\u200c' || r == '\u200d' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// Line returns s as one [Printable] line of at most width characters.
func Line(s string, width int) string {
	runes := []rune(Printable(strings.Join(strings.Fields(s), " ")))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

// Prefix returns at most n bytes of s, ending on a character boundary.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
