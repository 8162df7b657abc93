package cli

import (
	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/auth"
)

func (a *app) keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Make a key for a profile",
		Long:  "Make a key for a profile. The application sends the key; the config holds only its hash.",
		Args:  cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		key, hash := auth.NewKey()
		if format.value == "json" {
			return a.printJSON(map[string]string{"key": key, "hash": hash})
		}
		a.printf("key:  %s\nhash: %s\n", key, hash)
		a.notef("\nGive the key to the application; it is kept nowhere else. Put the hash under the profile's keys.\n")
		return nil
	}
	return cmd
}
