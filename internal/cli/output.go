package cli

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jedib0t/go-pretty/v6/table"
	pretty "github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// printf writes data, and notef everything else. Numbers get thousands separators.
func (a *app) printf(format string, args ...any) {
	_, _ = message.NewPrinter(language.English).Fprintf(a.Stdout, format, args...) // a closed pipe ends the process
}

func (a *app) notef(format string, args ...any) {
	_, _ = message.NewPrinter(language.English).Fprintf(a.Stderr, format, args...) // there is nowhere left to complain
}

// warnf writes a warning, in which any text may be a server's.
func (a *app) warnf(format string, args ...any) {
	a.notef("warning: %s\n", text.Printable(fmt.Sprintf(format, args...)))
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.warnf("%s", warning)
	}
}

// printJSON escapes more than JSON must, since a terminal also acts on C1 controls and marks of direction.
func (a *app) printJSON(v any) error {
	out, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true), rawjson.Lenient)
	if err == nil {
		_, err = a.Stdout.Write(append(text.EscapeJSON(out, text.IsInvisible), '\n'))
	}
	return err
}

// newTable returns a table that Render writes to standard output. Text from
// servers must go through text.Line before it goes into a cell.
func (a *app) newTable(header ...any) table.Writer {
	t := table.NewWriter()
	t.SetOutputMirror(a.Stdout)
	t.SetStyle(table.StyleLight)
	t.Style().Options = table.Options{SeparateHeader: true}
	t.SuppressTrailingSpaces()
	t.AppendHeader(header)
	return t
}

// paint colours s for standard output, if that is a terminal.
func (a *app) paint(s string, colours ...pretty.Color) string {
	if !isTerminal(a.Stdout) || a.getenv("NO_COLOR") != "" {
		return s
	}
	return pretty.Colors(colours).Sprint(s)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}

func saving(before, after int) string {
	if after >= before {
		return plural(after, "token") + " on every turn"
	}
	return fmt.Sprintf("%s on every turn, down from %s (%d%% fewer)", plural(after, "token"), plural(before, "token"), 100*(before-after)/before)
}

// noteVariables says what to put in each variable, and never its value.
func (a *app) noteVariables(variables []conceal.Variable) {
	width := 0
	for _, v := range variables {
		width = max(width, len(v.Name))
	}
	if width > 0 {
		a.notef("Set these variables, which stand for values that may be secret:\n")
	}
	for _, v := range variables {
		a.notef("%s\n", fmt.Sprintf("  %-*s  %s", width, v.Name, text.Line(v.Server+": "+v.Holds, 200)))
	}
}
