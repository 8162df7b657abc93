// Command client is Tamis as the conformance suite's client under test. It puts a
// gateway in front of the scenario's server, and uses that server through the MCP
// door, so that every request the suite sees is written by Tamis.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, "client:", err)
		os.Exit(1)
	}
}

// run plays the scenario that the environment names against a URL, or lists the scenarios.
func run(ctx context.Context, argument string) error {
	all := scenarios()
	if argument == "--list" {
		for _, s := range all {
			for _, era := range s.eras {
				fmt.Println(era, s.name)
			}
		}
		return nil
	}
	name := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	i := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
	if i < 0 {
		return fmt.Errorf("unknown scenario %q", name)
	}
	server := &config.Server{Label: "suite", URL: config.Literal(argument), Scope: policy.Scope{Allowed: policy.All()}}
	return throughGateway(ctx, server, all[i].play)
}

func throughGateway(ctx context.Context, server *config.Server, play func(context.Context, *mcp.ClientSession) error) (err error) {
	cfg := config.Default(func(string) (string, bool) { return "", false })
	cfg.Servers = []*config.Server{server}
	gw, err := gateway.Open(cfg, gateway.Options{Logger: slog.Default()})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gw.Close()) }()

	doorIn, clientOut := io.Pipe()
	clientIn, doorOut := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- gw.ServeStdio(ctx, policy.Operator(), server.Label, doorIn, doorOut) }()

	client := mcp.NewClient(&mcp.Implementation{Name: "conformance", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: accept})
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		return err
	}
	return errors.Join(play(ctx, session), session.Close(), <-served)
}

// accept agrees to everything, and leaves any other field at its default.
func accept(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirmed": true}}, nil
}
