package draft

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/text"
)

// foldWidth is the length at which prose goes on to another line.
const foldWidth = 92

// writer lays out YAML. Text from a server or a file reaches it only through
// scalar and prose, so it stays on its line and within its quotes.
type writer struct {
	bytes.Buffer
	depth int

	dir      string
	language describe.Language
	secrets  *conceal.Concealer
}

func (w *writer) line(format string, args ...any) {
	w.WriteString(strings.Repeat("  ", w.depth) + fmt.Sprintf(format, args...) + "\n")
}

func (w *writer) indented(body func()) {
	w.depth++
	body()
	w.depth--
}

func (w *writer) nested(key string, body func()) {
	w.line("%s:", scalar(key))
	w.indented(body)
}

// text writes a setting, unless it is empty.
func (w *writer) text(key, value string) {
	if value != "" {
		w.line("%s: %s", scalar(key), scalar(value))
	}
}

// literal writes a number, a duration or a flag, unless it is zero.
func literal[T comparable](w *writer, key string, value T) {
	if zero := new(T); value != *zero {
		w.line("%s: %v", key, value)
	}
}

// list writes a setting on one line, unless it is empty.
func (w *writer) list(key string, values []string) {
	items := make([]string, len(values))
	for i, value := range values {
		if items[i] = scalar(value); strings.Contains(value, "{") {
			items[i] = strconv.Quote(value)
		}
	}
	if len(items) > 0 {
		w.line("%s: [%s]", key, strings.Join(items, ", "))
	}
}

// prose folds a text that folding gives back unchanged, and quotes any other.
func (w *writer) prose(key, value string) {
	words := strings.Fields(value)
	if len(words) == 0 || strings.Join(words, " ") != value || strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
		w.text(key, value)
		return
	}
	w.line("%s: >-", key)
	for _, line := range text.Wrap(value, foldWidth) {
		w.line("  %s", line)
	}
}

// scalar quotes whatever YAML might read as something else. Every escape of
// strconv.Quote means the same in YAML.
func scalar(s string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:${}", r)
	}
	start := strings.TrimLeft(s, "-./_$")
	words := []string{"true", "false", "null", "yes", "no", "on", "off", "inf", "nan"}
	if start == "" || start[0] < 'A' || strings.ContainsAny(s[:1], "{}") || strings.HasSuffix(s, ":") ||
		strings.ContainsFunc(s, odd) || slices.Contains(words, strings.ToLower(start)) {
		return strconv.Quote(strings.ToValidUTF8(s, "\uFFFD"))
	}
	return s
}
