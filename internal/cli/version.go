package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/gateway"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			a.printf("tamis %s (%s, %s/%s)\n", gateway.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
