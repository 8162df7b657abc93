package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/tamis-mcp/tamis/internal/eval"
	"github.com/tamis-mcp/tamis/internal/text"
)

// shownPerSetup is how many confusions and failures the text report has room for.
const shownPerSetup = 3

func (a *app) printRetrieval(r *eval.Retrieval) {
	t := a.newTable("Queries", "Hit@1", "Hit@5", "Recall@5", "nDCG@5")
	row := []any{r.Queries}
	for _, score := range []float64{r.HitAt1, r.HitAt5, r.RecallAt5, r.NDCGAt5} {
		row = append(row, fmt.Sprintf("%.3f", score))
	}
	t.AppendRow(row)
	t.Render()
	by := "words"
	if r.Embeddings {
		by = "words and embeddings"
	}
	a.printf("\n%s, ranked by %s.\n", plural(r.Tools, "visible tool"), by)
	if r.Skipped > 0 {
		a.printf("Left out, since no call is expected: %s.\n", plural(r.Skipped, "case"))
	}
}

func (a *app) printChoices(report *eval.Report) {
	a.printf("%s: %s, %s of each\n\n", text.Line(report.Model, 128), plural(report.Cases, "case"), plural(report.Runs, "run"))
	t := a.newTable("Set-up", "Tools", "Right tool", "Stable", "Unknown calls", "Tokens in", "Tokens out", "Failed")
	for _, r := range report.Setups {
		t.AppendRow([]any{r.Setup, r.Tools, r.RightTool.String(), r.Stability.String(), r.UnknownCalls, r.InputTokens, r.OutputTokens, r.Failed})
	}
	t.Render()
	a.printf("\nIn brackets: 95%% intervals. Tokens are means per trial. Failed trials count in no rate.\n")
	for _, r := range report.Setups {
		if len(r.Confusions)+len(r.Failures)+r.CutShort > 0 {
			a.printf("\n%s\n", r.Setup)
		}
		for _, c := range r.Confusions[:min(shownPerSetup, len(r.Confusions))] {
			a.printf("  %d × %s instead of %s\n", c.Count, text.Line(c.Chosen, 128), text.Line(c.Expected, 128))
		}
		for _, f := range r.Failures[:min(shownPerSetup, len(r.Failures))] {
			a.printf("  %d × failed: %s\n", f.Count, text.Line(f.Reason, 500))
		}
		if r.CutShort > 0 {
			a.printf("  %d × cut short by --max-tokens, and judged on what came before\n", r.CutShort)
		}
	}
}

// progressBar redraws one line of standard error, if that is a terminal.
type progressBar struct {
	*app
	label   string
	started time.Time
}

func (a *app) newProgressBar(label string) progressBar {
	bar := progressBar{a, label, time.Now()}
	bar.draw("")
	return bar
}

func (b progressBar) show(done, total int) {
	const width = 30
	filled := width * done / total
	left := time.Since(b.started) / time.Duration(done) * time.Duration(total-done)
	b.draw(fmt.Sprintf("%s%s %d/%d, %s left", strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, total, left.Round(time.Second)))
}

func (b progressBar) draw(state string) {
	if b.clear(); isTerminal(b.Stderr) {
		b.notef("%-10s %s", b.label, state)
	}
}

func (b progressBar) clear() {
	if isTerminal(b.Stderr) {
		b.notef("\r\x1b[K")
	}
}
