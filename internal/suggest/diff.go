package suggest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// contextLines is how many unchanged lines go on either side of a change.
const contextLines = 3

// ErrSecret says that a diff cannot be shown.
var ErrSecret = errors.New("a line that changes may also hold a secret, so the diff is not shown; apply it with --write")

// Patch is a unified diff of a config.
type Patch struct {
	Text string // "" if nothing changes
	// Bare says that a hunk has no line after it, which git apply takes only with --unidiff-zero.
	Bare bool
}

// line is a line of a diff, and how many lines of each file come before it.
type line struct {
	text     string // with its sign and its ending
	old, new int
	secret   bool
}

func (l line) changes() bool { return l.text[0] != ' ' }

// Diff compares two texts of the config at path. A hunk's context stops short of
// any line that may hold a secret.
func Diff(path string, before, after []byte) (Patch, error) {
	oldSecrets, oldErr := secretLines(path, before)
	newSecrets, newErr := secretLines(path, after)
	if err := errors.Join(oldErr, newErr); err != nil {
		return Patch{}, err
	}
	var patch Patch
	for _, hunk := range hunks(before, after) {
		for i, l := range hunk {
			hunk[i].secret = l.text[0] != '+' && oldSecrets[l.old+1] || l.text[0] != '-' && newSecrets[l.new+1]
			if hunk[i].secret && l.changes() {
				return Patch{}, ErrSecret
			}
		}
		patch.add(hunk)
	}
	if patch.Text != "" {
		patch.Text = fmt.Sprintf("--- a/%[1]s%[2]s\n+++ b/%[1]s%[2]s\n", path, nameEnd(path)) + patch.Text
	}
	return patch, nil
}

// nameEnd is the tab by which patch finds the end of a name that has spaces.
func nameEnd(path string) string {
	if strings.Contains(path, " ") {
		return "\t"
	}
	return ""
}

// hunks reads back the library's diff, whose context is fixed.
func hunks(before, after []byte) [][]line {
	var all [][]line
	var at line
	for text := range strings.Lines(string(diff.Diff("", before, "", after))) {
		last := len(all) - 1
		switch {
		case strings.HasPrefix(text, "@@"):
			var size int
			_, _ = fmt.Sscanf(text, "@@ -%d,%d +%d", &at.old, &size, &at.new) // the library's own format
			at.old, at.new, all = at.old-1, at.new-1, append(all, nil)
		case last < 0: // the header
		case text[0] == '\\': // no newline at the end of the file
			all[last][len(all[last])-1].text += text
		default:
			all[last] = append(all[last], line{text: text, old: at.old, new: at.new})
			if text[0] != '+' {
				at.old++
			}
			if text[0] != '-' {
				at.new++
			}
		}
	}
	return all
}

// add writes a hunk, cut into smaller ones at its secret lines.
func (p *Patch) add(hunk []line) {
	for len(hunk) > 0 {
		end := slices.IndexFunc(hunk, func(l line) bool { return l.secret })
		if end < 0 {
			p.write(hunk, false)
			return
		}
		p.write(hunk[:end], true)
		hunk = hunk[end+1:]
	}
}

func (p *Patch) write(run []line, cutShort bool) {
	first := slices.IndexFunc(run, line.changes)
	if first < 0 {
		return
	}
	end := len(run)
	for !run[end-1].changes() {
		end--
	}
	leading, trailing := min(first, contextLines), min(len(run)-end, contextLines)
	if cutShort {
		// patch takes a hunk with less after it than before it for the end of the file.
		leading = min(leading, trailing)
		p.Bare = p.Bare || trailing == 0
	}
	run = run[first-leading : end+trailing]
	var body strings.Builder
	oldSize, newSize := len(run), len(run)
	for _, l := range run {
		body.WriteString(l.text)
		switch l.text[0] {
		case '+':
			oldSize--
		case '-':
			newSize--
		}
	}
	p.Text += fmt.Sprintf("@@ -%d,%d +%d,%d @@\n%s", run[0].old+min(oldSize, 1), oldSize, run[0].new+min(newSize, 1), newSize, &body)
}
