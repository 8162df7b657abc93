package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pretty "github.com/jedib0t/go-pretty/v6/text"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/text"
)

// An excerpt keeps this many characters on each side of what it marks, of the mark itself, and lines.
const (
	maxContext = 100
	maxMarked  = 120
	maxLines   = 4
)

// Paint colours a piece of text, or leaves it as it is.
type Paint func(string, ...pretty.Color) string

// Text returns the findings as a compiler would show them.
func Text(r *check.Report, paint Paint) string {
	var b strings.Builder
	shown := map[*check.Edit]bool{nil: true}
	for _, f := range r.Findings {
		colour := map[check.Severity]pretty.Color{check.Error: pretty.FgRed, check.Warning: pretty.FgYellow, check.Note: pretty.FgCyan}[f.Severity]
		if at := line(f.At.String()); at != "" {
			b.WriteString(paint(at+":", pretty.Bold) + " ")
		}
		fmt.Fprintf(&b, "%s %s: %s [%s]\n", paint(string(f.Severity)+":", pretty.Bold, colour), line(subject(f)), line(f.Message), f.Check)

		gutter := strings.Repeat(" ", 2+len(strconv.Itoa(max(f.At.Line, f.End.Line))))
		for _, e := range excerpts(r, f) {
			before, marked, after := fit(e)
			fmt.Fprintf(&b, "%*d | %s%s%s\n", len(gutter), e.Line, before, marked, after)
			fmt.Fprintf(&b, "%s | %s%s\n", gutter, strings.Repeat(" ", width(before)), paint(strings.Repeat("^", max(width(marked), 1)), colour))
		}
		fmt.Fprintf(&b, "%s = %s %s\n", gutter, paint("fix:", pretty.Bold), line(f.Hint))
		if !shown[f.Edit] {
			shown[f.Edit] = true
			fmt.Fprintf(&b, "%s = %s %s\n", gutter, paint("for example:", pretty.Bold), line(f.Edit.Description))
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func excerpts(r *check.Report, f check.Finding) []source.Excerpt {
	file := r.Sources[f.At.File]
	if file == nil || f.End.Line == 0 {
		return nil
	}
	all := file.Excerpts(f.Setting, source.Range{Start: file.Offset(f.At), End: file.Offset(f.End)})
	return all[:min(len(all), maxLines)]
}

// fit makes an excerpt printable, and short enough to read.
func fit(e source.Excerpt) (before, marked, after string) {
	printable := func(s string) []rune { return []rune(text.Printable(strings.ReplaceAll(s, "\t", "    "))) }
	left, middle, right := printable(e.Before), printable(e.Marked), printable(e.After)
	if len(left) > maxContext {
		left, e.CutBefore = left[len(left)-maxContext:], true
	}
	if len(middle) > maxMarked {
		middle, right, e.CutAfter = middle[:maxMarked], nil, true
	}
	if len(right) > maxContext {
		right, e.CutAfter = right[:maxContext], true
	}
	if e.CutBefore {
		left = slices.Insert(left, 0, '…')
	}
	if e.CutAfter {
		right = append(right, '…')
	}
	return string(left), string(middle), string(right)
}

func width(s string) int { return pretty.StringWidth(s) }
