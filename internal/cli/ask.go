package cli

import (
	"bufio"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/text"
)

const defaultGrok = "grok-4.7"

type askFlags struct {
	model, instructions string
	servers             []string
	maxTurns            uint
	format, toolChoice  *choice
}

func (a *app) askCommand() *cobra.Command {
	var flags askFlags
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Ask a model, with the configured servers, and watch each call",
		Example: `  tamis ask "Qui est notre contact chez Acme ?" --model grok-4.7`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.ask(cmd.Context(), strings.Join(args, " "), flags)
		},
	}
	a.configFlags(cmd)
	a.profileFlag(cmd)
	flags.format = formatFlag(cmd)
	flags.toolChoice = choiceFlag(cmd, cmd.Flags(), "tool-choice", "whether the first turn must call a tool", "auto", "required", "none")
	cmd.Flags().StringVar(&flags.model, "model", "", "`name` of the model (default: the first in the config)")
	cmd.Flags().StringVar(&flags.instructions, "instructions", "", "system `text` for the model")
	serverFlag(cmd, &flags.servers)
	cmd.Flags().UintVar(&flags.maxTurns, "max-turns", 0, "most model turns that may call tools (default: limits.max_turns)")
	return cmd
}

func (a *app) ask(ctx context.Context, question string, flags askFlags) (err error) {
	if strings.TrimSpace(question) == "" {
		return usagef("the question is empty")
	}
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	req := &loop.Request{MaxTurns: int(flags.maxTurns)}
	req.Items, req.Instructions = []convo.Item{convo.Say(convo.User, question)}, flags.instructions
	req.Stream = flags.format.value == "text"
	if flags.toolChoice.value != "auto" {
		req.Choice.Mode = convo.Mode(flags.toolChoice.value)
	}
	if req.Model, err = chooseModel(cfg, flags.model); err != nil {
		return err
	}
	if req.Caller, err = a.caller(cfg); err != nil {
		return err
	}
	if isTerminal(a.Stdin) {
		req.Confirm = a.confirmer()
	}
	gw, err := a.open(cfg, gateway.Options{})
	if err != nil {
		return err
	}
	defer closing(gw, &err)
	labels, err := chooseLabels(gw.Gate.Labels(req.Caller), flags.servers)
	if err != nil {
		return err
	}
	for _, label := range labels {
		req.Servers = append(req.Servers, gate.Wanted{Label: label})
	}

	events, err := gw.Loop.Run(ctx, req)
	if err != nil {
		return err
	}
	response := a.watch(events, req.Stream)
	if response.Err != nil || req.Stream {
		return response.Err
	}
	return a.printJSON(askReport(response))
}

// chooseModel returns the named model, or else the config's first that has a plain name.
func chooseModel(cfg *config.Config, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	if i := slices.IndexFunc(cfg.Models, func(m *config.Model) bool { return m.Name.IsLiteral() }); i >= 0 {
		return cfg.Models[i].Name.Text, nil
	}
	if slices.ContainsFunc(cfg.Models, func(m *config.Model) bool { return m.Name.Match(defaultGrok) }) {
		return defaultGrok, nil
	}
	if len(cfg.Models) > 0 {
		return "", usagef("name a model with --model; the config has only patterns, such as %q", cfg.Models[0].Name.Text)
	}
	return "", usagef("no model is configured; set XAI_API_KEY, or add one under models in %s", defaultConfig)
}

// watch shows each call as it happens and, if asked, the answer as it is written.
func (a *app) watch(events iter.Seq[convo.Event], showText bool) (response *convo.Response) {
	for e := range events {
		switch {
		case e.Kind == convo.Started:
			a.warnAll(e.Response.Warnings)
		case e.Kind == convo.Finished:
			response = e.Response
		case e.Kind == convo.TextDelta && showText:
			a.printf("%s", text.Printable(e.Delta))
		case e.Kind == convo.ItemDone && e.Item.Kind == convo.Message && showText:
			a.printf("%s\n", text.Printable(e.Item.Refusal()))
		case e.Item.Kind != convo.ServerCall:
		case e.Kind == convo.ItemAdded:
			a.notef("→ %s\n", callLine(e.Item.Call))
		case e.Item.Call.Status == convo.Failed:
			a.notef("✗ %s\n", text.Line(e.Item.Call.Error, 200))
		default:
			a.notef("← %s\n", text.Line(e.Item.OutcomeText(), 200))
		}
	}
	if response.Stop == convo.StopMaxTokens || response.Stop == convo.StopFiltered {
		a.notef("The answer is incomplete: %s.\n", response.Stop)
	}
	if response.Err == nil {
		a.notef("%s in, %d out\n", plural(response.Usage.Input, "token"), response.Usage.Output)
	}
	return response
}

func callLine(c *convo.Call) string { return text.Line(c.Server+"."+c.Name+" "+c.Arguments, 200) }

// confirmer asks at the terminal. It shows the arguments whole, since they are what is approved.
func (a *app) confirmer() func(context.Context, *gate.AskError) bool {
	lines := bufio.NewScanner(a.Stdin)
	return func(ctx context.Context, ask *gate.AskError) bool {
		a.notef("Allow %s? [y/N] ", text.Printable(ask.Server+"."+ask.Tool+" "+ask.Arguments.String()))
		answered := make(chan bool, 1)
		go func() { // a read from the terminal cannot be interrupted; the process ends first
			answered <- lines.Scan() && slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(lines.Text())))
		}()
		select {
		case yes := <-answered:
			return yes
		case <-ctx.Done():
			return false
		}
	}
}

func askReport(response *convo.Response) map[string]any {
	calls := []map[string]any{}
	for _, it := range response.Output {
		if c := it.Call; it.Kind == convo.ServerCall {
			calls = append(calls, map[string]any{
				"server_label": c.Server, "name": c.Name, "arguments": c.Arguments, "status": c.Status, "output": it.OutcomeText(), "error": c.Error,
			})
		}
	}
	return map[string]any{
		"model": response.Model, "answer": response.Answer(), "calls": calls, "stop": response.Stop,
		"usage": map[string]int{"input_tokens": response.Usage.Input, "output_tokens": response.Usage.Output},
	}
}
