package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/tamis-mcp/tamis/internal/suggest"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxShown bounds each list in the report. JSON has them whole.
const maxShown = 20

// suggestReport is the JSON of tamis suggest.
type suggestReport struct {
	File     string              `json:"file"`
	Profile  string              `json:"profile"`
	Servers  []*suggest.Proposal `json:"servers"`
	Attempts []suggest.Calls     `json:"refused_attempts"`
	Damaged  int                 `json:"damaged_lines"`
	Changed  bool                `json:"changed"`
	Written  bool                `json:"written"`
	Diff     string              `json:"diff"`
}

func (a *app) printSuggestions(r suggestReport, patch suggest.Patch, format string) error {
	if r.Diff = patch.Text; format == "json" {
		return a.printJSON(r)
	}
	_, err := io.WriteString(a.Stdout, r.Diff)
	for _, p := range r.Servers {
		a.noteProposal(p)
	}
	if len(r.Attempts) > 0 {
		a.notef("Refused attempts on hidden tools, a sign of a stale description or of an injection:\n")
		a.noteCalls(r.Attempts, "  ")
	}
	if r.Damaged > 0 {
		a.warnf("skipped %s of the audit log that could not be read", plural(r.Damaged, "line"))
	}
	switch {
	case r.Written:
		a.notef("Wrote %s.\n", text.Printable(r.File))
	case !r.Changed:
		a.notef("Nothing to change.\n")
	case patch.Bare:
		a.notef("Apply it with --write, patch -p1 or git apply --unidiff-zero: lines that may hold a secret are left out of its context.\n")
	case r.Diff != "":
		a.notef("Apply it with --write, patch -p1 or git apply.\n")
	}
	return err
}

func (a *app) noteProposal(p *suggest.Proposal) {
	label := text.Line(p.Label, 128)
	if p.Skipped != "" {
		a.notef("%s: left as it is: %s\n", label, text.Line(p.Skipped, 1000))
	} else {
		a.notef("%s: %d of %s kept, %s\n", label, len(p.Allowed), plural(len(p.Allowed)+len(p.Removed), "tool"), saving(p.TokensBefore, p.TokensAfter))
	}
	noteSome(a, p.Tools, "  ", func(t suggest.Kept) string { return fmt.Sprintf("%s (%s): %s", t.Name, t.Effect, t.Reason) })
	if len(p.WouldRefuse) > 0 {
		a.notef("  It would have refused:\n")
		a.noteCalls(p.WouldRefuse, "    ")
	}
	noteSome(a, p.Notes, "  ", func(note string) string { return "note: " + note })
}

func (a *app) noteCalls(calls []suggest.Calls, indent string) {
	noteSome(a, calls, indent, func(c suggest.Calls) string {
		caller, tool := "the operator", fmt.Sprintf("%q on %s", text.Prefix(c.Tool, 128), cmp.Or(c.Server, "no server"))
		if c.Profile != "" {
			caller = "profile " + c.Profile
		}
		if !c.Exists {
			tool += " (no such tool)"
		}
		return fmt.Sprintf("%s to %s by %s, last on %s", plural(c.Count, "call"), tool, caller, c.Last.Format(time.DateOnly))
	})
}

func noteSome[T any](a *app, items []T, indent string, line func(T) string) {
	for _, item := range items[:min(len(items), maxShown)] {
		a.notef("%s%s\n", indent, text.Line(line(item), 400))
	}
	if rest := len(items) - maxShown; rest > 0 {
		a.notef("%sand %d more; --format json has them all\n", indent, rest)
	}
}
