// Command tamis stands between a model and its MCP servers.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tamis-mcp/tamis/internal/cli"
)

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait for the drain
	os.Exit(cli.Main(ctx, os.Args[1:], cli.System()))
}
