package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tamis-mcp/tamis/internal/describe"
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

func chosenLanguage(flag *choice) describe.Language {
	if flag.value == "fr" {
		return describe.French
	}
	return describe.English
}

// serverFlag adds --server, whose labels are for [chooseLabels].
func serverFlag(cmd *cobra.Command, labels *[]string) {
	cmd.Flags().StringSliceVar(labels, "server", nil, "use only the servers with these `labels`; repeatable")
}
