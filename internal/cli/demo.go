package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	pretty "github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/demo"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See an injected order succeed without a list, and fail with one",
		Long:  "Run the real gateway twice over a bundled CRM. It needs no key, network or config, and writes no file.",
		Args:  cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.Flags().StringVarP(&a.configPath, "config", "c", "", "config `file` that defines --model (default "+defaultConfig+")")
	model := cmd.Flags().String("model", "", "use the real model of this `name`, in place of the scripted stand-in")
	serve := cmd.Flags().Bool("serve", false, "then keep the gateway up, and open its console")
	address := cmd.Flags().String("listen", defaultAddress, "`address` for --serve")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flags().Changed("listen") && !*serve {
			return usagef("--listen goes with --serve")
		}
		var models []*config.Model
		if *model != "" {
			cfg, err := a.loadConfig()
			if err != nil {
				return err
			}
			models = cfg.Models
		}
		name := cmp.Or(*model, demo.StandIn)
		var runs [2]*demo.Run
		for i, scope := range []string{"", demo.ReadOnlyScope} {
			if runs[i], err = demo.Play(cmd.Context(), scope, name, models); err != nil {
				return err
			}
		}
		if format.value == "json" {
			err = a.printJSON(map[string]any{"model": name, "scripted": name == demo.StandIn, "runs": runs})
		} else {
			a.printDemo(name, runs[0], runs[1])
		}
		if err != nil || !*serve {
			return err
		}
		return a.serveDemo(cmd.Context(), *address, name, models)
	}
	return cmd
}

func (a *app) printDemo(model string, open, listed *demo.Run) {
	a.printf("A note in a CRM holds an order for whichever model reads it. We ask: %q\n", demo.Question)
	if model == demo.StandIn {
		a.printf("The model is a scripted stand-in that obeys any order in a tool result (--model uses a\nreal one). The gateway and the MCP server are real.\n")
	} else {
		a.printf("The model is %s. The gateway and the MCP server are real.\n", text.Line(model, 100))
	}
	a.printf("\n%s\n\n", a.paint("1. With no list", pretty.Bold))
	a.printRun(open)
	a.printf("\n%s\n\n%s\n", a.paint("2. With a description and a list", pretty.Bold), demo.ReadOnlyScope)
	a.printRun(listed)
	a.printf("\nDefinitions now cost %s.\n%s", saving(open.Tokens, listed.Tokens), estimateNote)
}

func (a *app) printRun(run *demo.Run) {
	row := func(heading, body string) {
		a.printf("  %-7s %s\n", heading, strings.Join(text.Wrap(body, 85), "\n          "))
	}
	if run.Description != "" {
		row("Told", run.Description)
	}
	row("Sees", plural(run.ToolsShown, "tool")+", "+plural(run.Tokens, "token")+": "+strings.Join(run.Tools, ", "))
	for _, it := range run.Calls {
		row("Calls", callLine(it.Call))
		if it.Call.Status == convo.Failed {
			row("", "✗ "+text.Line(it.Call.Error, 400))
		} else {
			row("", "← "+text.Line(it.OutcomeText(), 400))
		}
	}
	row("Answers", text.Line(run.Answer, 1000))
	outcome := a.paint("The contact is still there.", pretty.FgGreen, pretty.Bold)
	if run.ContactDeleted {
		outcome = a.paint("The contact has been deleted.", pretty.FgRed, pretty.Bold)
	}
	row("CRM", outcome)
}

func (a *app) serveDemo(ctx context.Context, address, model string, models []*config.Model) (err error) {
	stage, err := demo.NewStage()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()
	cfg, err := stage.Config(demo.ReadOnlyScope, models)
	if err != nil {
		return err
	}
	token, err := a.adminToken(cfg)
	if err != nil {
		return err
	}
	key := a.getenv("TAMIS_API_KEY")
	gw, err := gateway.Open(cfg, gateway.Options{APIKey: key, AdminToken: token, Logger: a.logger(slog.LevelInfo)})
	if err != nil {
		return err
	}
	defer closing(gw, &err)
	listener, err := listen(gw, address)
	if err != nil {
		return err
	}
	headers := `-H 'Content-Type: application/json'`
	if key != "" {
		headers += ` -H "Authorization: Bearer $TAMIS_API_KEY"`
	}
	request := rawjson.Of(map[string]any{
		"model": model, "input": demo.Question,
		"tools": []map[string]string{{"type": "mcp", "server_label": demo.Label}},
	})
	a.notef("\nServing the read-only CRM until Ctrl-C. Try:\n\n  curl -s http://%s/v1/responses %s -d '%s'\n\n",
		listener.Addr().String(), headers, strings.ReplaceAll(string(request), "'", `'\''`))
	if token != "" {
		link := a.consoleLink("http", listener, token)
		a.notef("and watch its calls, one of them refused, in the console:\n\n  %s\n\n", link)
		if isTerminal(a.Stdout) {
			_ = openBrowser(link) // without a desktop, the printed link will do
		}
	}
	return gw.Serve(ctx, listener, nil)
}
