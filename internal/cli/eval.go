package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/eval"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/search"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	maxRuns        = 100
	maxConcurrency = 256
)

// evaluation is one use of tamis eval.
type evaluation struct {
	*app
	subject *subjectFlags
	format  *choice

	retrieval   bool
	limit       int
	minimum     float64
	hasMinimum  bool
	html        string
	setups      []string
	temperature float64
	seed        int64
	parallel    bool
	plan        eval.Plan

	cfg     *config.Config
	servers []eval.Server
	suite   *eval.Suite
}

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval CASES.jsonl",
		Short: "Measure how often a model, or the ranking, picks the right tool",
		Long: `Put each case to a model in four set-ups: all tools, the allow-list, the list with
its description, and search. No tool is executed. A case is one line, such as
{"query":"Who is our contact at Acme?","expect":["search_contacts"]}; "expect":[]
means that no call is right.`,
		Example: `  tamis eval cases.jsonl --model grok-4.7 --html report.html
  tamis eval cases.jsonl --model local --setups described --min 0.9
  tamis eval cases.jsonl --retrieval`,
		Args: cobra.ExactArgs(1),
	}
	e := &evaluation{app: a, subject: a.addSubjectFlags(cmd), format: formatFlag(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&e.plan.Model, "model", "", "`name` of the model (default: the first in the config)")
	flags.StringVar(&e.plan.Instructions, "instructions", "", "system `text` for the model")
	flags.StringSliceVar(&e.setups, "setups", setupNames(), "`names` of the set-ups to run")
	flags.IntVar(&e.plan.Runs, "runs", 3, "how often each case is run")
	flags.IntVar(&e.plan.Concurrency, "concurrency", 4, "most trials under way at once")
	flags.IntVar(&e.plan.MaxReads, "max-reads", 2, "other reads that may come before the expected tool")
	flags.IntVar(&e.plan.Settings.MaxOutputTokens, "max-tokens", 4096, "most output tokens of one trial")
	flags.Float64Var(&e.temperature, "temperature", 0, "sampling temperature (default: the provider's)")
	flags.Int64Var(&e.seed, "seed", 0, "seed of the first run; each further run takes the next (default: none)")
	flags.BoolVar(&e.parallel, "parallel-calls", false, "whether a turn may make several calls (default: the provider's)")
	flags.StringVar(&e.html, "html", "", "also write the report to this `file`, as one web page")
	flags.BoolVar(&e.retrieval, "retrieval", false, "score the ranking alone, with no model")
	flags.IntVar(&e.limit, "limit", 0, "use only this many cases, from the first (default: all)")
	flags.Float64Var(&e.minimum, "min", 0, "fail unless every set-up's right-tool `rate`, or hit@5, reaches this; from 0 to 1")
	for _, name := range []string{"model", "instructions", "setups", "runs", "concurrency", "max-reads", "max-tokens", "temperature", "seed", "parallel-calls", "html"} {
		cmd.MarkFlagsMutuallyExclusive("retrieval", name)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := e.readFlags(cmd); err != nil {
			return err
		}
		if err := e.load(cmd, args[0]); err != nil {
			return err
		}
		if e.retrieval {
			return e.scoreRanking(cmd.Context())
		}
		return e.scoreModel(cmd.Context())
	}
	return cmd
}

func setupNames() []string {
	var names []string
	for _, setup := range eval.Setups() {
		names = append(names, string(setup))
	}
	return names
}

// readFlags refuses what it can before any token is paid for.
func (e *evaluation) readFlags(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	e.hasMinimum = given("min")
	if given("temperature") {
		e.plan.Settings.Temperature = &e.temperature
	}
	if given("seed") {
		e.plan.Settings.Seed = &e.seed
	}
	if given("parallel-calls") {
		e.plan.Settings.ParallelCalls = &e.parallel
	}
	for _, name := range e.setups {
		if !slices.Contains(setupNames(), name) {
			return usagef("there is no set-up %q%s", name, text.DidYouMean(name, setupNames()))
		}
	}
	within := func(value, low, high float64) bool { return low <= value && value <= high } // and not NaN
	switch {
	case len(e.setups) == 0:
		return usagef("--setups is empty; name some, or leave the flag out to run them all")
	case !within(e.minimum, 0, 1):
		return usagef("--min is a rate from 0 to 1; write 90%% as 0.9")
	case !within(e.temperature, 0, 2):
		return usagef("--temperature must be from 0 to 2")
	case e.plan.Runs < 1 || e.plan.Runs > maxRuns:
		return usagef("--runs must be from 1 to %d", maxRuns)
	case e.plan.Concurrency < 1 || e.plan.Concurrency > maxConcurrency:
		return usagef("--concurrency must be from 1 to %d", maxConcurrency)
	case e.plan.MaxReads < 0:
		return usagef("--max-reads must be 0 or more")
	case e.plan.Settings.MaxOutputTokens < 1:
		return usagef("--max-tokens must be 1 or more")
	case given("limit") && e.limit < 1:
		return usagef("--limit must be 1 or more")
	}
	if _, err := os.Stat(filepath.Dir(e.html)); err != nil {
		return usagef("--html: %w", err)
	}
	if info, err := os.Stat(e.html); err == nil && info.IsDir() {
		return usagef("--html: %s is a folder; name a file, such as report.html", e.html)
	}
	return nil
}

func (e *evaluation) load(cmd *cobra.Command, path string) error {
	cases, err := eval.LoadCases(path)
	if err != nil {
		return usageError{err}
	}
	if e.limit > 0 {
		cases = cases[:min(e.limit, len(cases))]
	}
	if e.cfg, err = e.loadSubject(cmd, e.subject); err != nil {
		return err
	}
	if e.servers, err = e.listServers(cmd.Context(), e.cfg, e.subject.labels); err != nil {
		return err
	}
	if e.suite, err = eval.NewSuite(path, cases, e.servers); err != nil {
		return usageError{err}
	}
	e.warnAll(e.suite.Warnings)
	return nil
}

func (e *evaluation) scoreRanking(ctx context.Context) error {
	embedder, err := e.embedder(e.cfg)
	if err != nil {
		return err
	}
	bar := e.newProgressBar("ranking")
	scores, err := e.suite.Retrieve(ctx, embedder, bar.show)
	bar.clear()
	if err != nil {
		return err
	}
	if e.format.value == "json" {
		err = e.printJSON(scores)
	} else {
		e.printRetrieval(scores)
	}
	if scores.HitAt5 < e.minimum {
		err = errors.Join(err, fmt.Errorf("hit@5 is %.4f, below --min %g", scores.HitAt5, e.minimum))
	}
	return err
}

func (e *evaluation) scoreModel(ctx context.Context) (err error) {
	if e.plan.Model, err = chooseModel(e.cfg, e.plan.Model); err != nil {
		return err
	}
	if e.plan.Caller, err = e.caller(e.cfg); err != nil {
		return err
	}
	if err := e.fetchVectors(ctx); err != nil {
		return err
	}
	report, stopped := e.runSetups(ctx)
	if len(report.Setups) == 0 {
		return stopped
	}
	if e.format.value == "json" {
		err = e.printJSON(report)
	} else {
		e.printChoices(report)
	}
	return errors.Join(err, e.writeHTML(report), stopped, e.verdict(report))
}

// runSetups stops at an error, and still returns the set-ups before it, which have been paid for.
func (e *evaluation) runSetups(ctx context.Context) (*eval.Report, error) {
	report := e.suite.NewReport(e.plan)
	for _, setup := range eval.Setups() {
		if !slices.Contains(e.setups, string(setup)) {
			continue
		}
		result, err := e.runSetup(ctx, setup)
		if err != nil {
			return report, fmt.Errorf("stopped in the set-up %s: %w", setup, forOperator(err))
		}
		e.warnAll(report.Add(result))
	}
	return report, nil
}

// fetchVectors fills the cache and tries the endpoint, so that the model's searches have embeddings.
func (e *evaluation) fetchVectors(ctx context.Context) error {
	if e.cfg.Embeddings == nil || !slices.Contains(e.setups, string(eval.Search)) {
		return nil
	}
	embedder, err := e.embedder(e.cfg)
	if err != nil {
		return err
	}
	return search.NewIndex(eval.Documents(e.servers), embedder).Prepare(ctx, "a query, which no cache can answer")
}

func (e *evaluation) runSetup(ctx context.Context, setup eval.Setup) (_ *eval.Result, err error) {
	// The report has the failures, and the slips have been shown; only a search has more to say.
	level := slog.LevelError
	if setup == eval.Search && e.cfg.Embeddings != nil {
		level = slog.LevelWarn
	}
	gw, err := e.open(setup.Apply(e.cfg), gateway.Options{
		Inspect: true, Rehearse: eval.Rehearse, PreferSaved: true, IgnoreLock: setup == eval.All, Logger: e.logger(level),
	})
	if err != nil {
		return nil, err
	}
	defer closing(gw, &err)
	bar := e.newProgressBar(string(setup))
	defer bar.clear()
	return e.suite.Run(ctx, gw.Loop, setup, e.plan, bar.show)
}

func (e *evaluation) writeHTML(report *eval.Report) error {
	if e.html == "" {
		return nil
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(e.html, page.Bytes(), 0o666)
}

// verdict returns an error if nothing was measured, or if --min is not met.
func (e *evaluation) verdict(report *eval.Report) (err error) {
	if !slices.ContainsFunc(report.Setups, func(r *eval.Result) bool { return r.Scored > 0 }) {
		return fmt.Errorf("every trial failed: %s", report.Setups[0].Trials[0].Error)
	}
	for _, r := range report.Setups {
		switch {
		case !e.hasMinimum || r.Reaches(e.minimum):
		case r.Failed > 0:
			err = errors.Join(err, fmt.Errorf("%s: %s failed, so --min cannot be met", r.Setup, plural(r.Failed, "trial")))
		default:
			err = errors.Join(err, fmt.Errorf("%s: the right-tool rate is %.4f, below --min %g", r.Setup, r.RightTool.Value, e.minimum))
		}
	}
	return err
}
