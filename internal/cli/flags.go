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

// refuseEmpty refuses a limiting flag with no value, as from a shell variable that
// is not set. Taken for absent, it would give more than was meant.
func refuseEmpty(flags *pflag.FlagSet) error {
	for _, name := range []string{"config", "profile", "server", "listen", "tls-cert", "tls-key"} {
		if !flags.Changed(name) {
			continue
		}
		value := flags.Lookup(name).Value
		if list, ok := value.(pflag.SliceValue); value.String() == "" || ok && len(list.GetSlice()) == 0 {
			return fmt.Errorf("--%s is empty; give it a value, or leave the flag out", name)
		}
	}
	return nil
}
