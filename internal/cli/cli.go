// Package cli is the tamis command line, with one file for each command. Data
// goes to standard output and everything else to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Env is the world that a command runs in.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	LookupEnv      func(string) (string, bool)
}

// System returns the process's own streams and environment.
func System() Env { return Env{os.Stdin, os.Stdout, os.Stderr, os.LookupEnv} }

// The exit statuses.
const (
	exitOK = iota
	exitFailed
	exitUsage
)

// errReported ends a command with exitFailed when it has already said why.
var errReported = errors.New("failed")

// usageError is a mistake in the command line or in a file that it names.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs one command and returns its exit status.
func Main(ctx context.Context, args []string, env Env) int {
	a := &app{Env: env}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	for _, finish := range a.atExit {
		finish()
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	case !a.started:
		a.notef("tamis: %s\nRun '%s --help' for usage.\n", text.Printable(err.Error()), cmd.CommandPath())
		return exitUsage
	}
	a.notef("tamis: %s\n", text.Printable(forOperator(err).Error()))
	return exitStatus(err)
}

// forOperator prefers the cause that the gate keeps from remote callers.
func forOperator(err error) error {
	if e, ok := errors.AsType[*fault.Error](err); ok {
		if _, ok := errors.AsType[*config.Error](e.Cause); ok {
			return e.Cause
		}
	}
	return err
}

func exitStatus(err error) int {
	_, badUsage := errors.AsType[usageError](err)
	_, badConfig := errors.AsType[*config.Error](err)
	if kind := fault.From(err).Kind; badUsage || badConfig || kind == fault.NotFound || kind == fault.Forbidden {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tamis",
		Short: "Tell a model what its MCP servers are for, and decide what it can call",
		Long: `Tamis stands between a model and its MCP servers. server_description tells the
model what a server is for, allowed_tools decides what it can see and call, and
tamis check proves that the two tell the same story.

Start with: tamis demo`,
		Version:       gateway.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Cobra has accepted the flags and arguments by now.
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), refuseEmpty(cmd.Flags()))
			a.started = err == nil
			return err
		},
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	a.logFlags(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Get started:", a.demoCommand(), a.initCommand())
	group("Run the gateway:", a.askCommand(), a.serveCommand(), a.stdioCommand())
	group("Review and tighten a scope:", a.checkCommand(), a.exportCommand(), a.lockCommand(), a.suggestCommand(), a.toolsCommand())
	group("Measure tool choice:", a.evalCommand(), a.searchCommand())
	group("Manage credentials:", a.keyCommand(), a.loginCommand())
	root.AddCommand(a.versionCommand())
	addBuiltIns(root)
	return root
}

// addBuiltIns adds Cobra's own commands, which by themselves answer an unknown shell or topic with status 0.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, zsh, fish or powershell") }

	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}
