// Package text handles words: splitting and stemming them, finding the nearest
// one, and showing other people's safely.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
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

// Clip returns s, or its [Prefix] of n bytes and an ellipsis.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Prefix(s, n) + "…"
}

// Wrap breaks s at spaces into lines of at most width characters, but for a word that is longer.
func Wrap(s string, width int) []string {
	var lines []string
	for word := range strings.SplitSeq(s, " ") {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last])+utf8.RuneCountInString(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// EscapeJSON respells as \uXXXX the characters of encoded JSON that escape
// selects, which must be ones that stand only within strings.
func EscapeJSON(encoded []byte, escape func(rune) bool) []byte {
	out := make([]byte, 0, len(encoded))
	for len(encoded) > 0 {
		r, size := utf8.DecodeRune(encoded)
		if escape(r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		} else {
			out = append(out, encoded[:size]...)
		}
		encoded = encoded[size:]
	}
	return out
}
