package cli

import "github.com/spf13/cobra"

func (a *app) loginCommands() []*cobra.Command { return nil }
