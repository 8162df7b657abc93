package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jedib0t/go-pretty/v6/table"
	pretty "github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	words []string
}

// choiceFlag adds such a flag. The first word is the default.
func choiceFlag(cmd *cobra.Command, flags *pflag.FlagSet, name, usage string, words ...string) *choice {
	c := &choice{words[0], words}
	flags.Var(c, name, usage+": "+strings.Join(words, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

// formatFlag adds --format, with text, json and any other formats.
func formatFlag(cmd *cobra.Command, others ...string) *choice {
	return choiceFlag(cmd, cmd.Flags(), "format", "output format", append([]string{"text", "json"}, others...)...)
}

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	c.value = word
	return nil
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return "word" }

// printf writes data, and notef everything else. Numbers get thousands separators.
func (a *app) printf(format string, args ...any) {
	_, _ = message.NewPrinter(language.English).Fprintf(a.Stdout, format, args...) // a closed pipe ends the process
}

func (a *app) notef(format string, args ...any) {
	_, _ = message.NewPrinter(language.English).Fprintf(a.Stderr, format, args...) // there is nowhere left to complain
}

func (a *app) printJSON(v any) error {
	out, err := json.Marshal(v, jsontext.WithIndent("  "), json.Deterministic(true), rawjson.Lenient)
	if err == nil {
		_, err = a.Stdout.Write(append(out, '\n'))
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
