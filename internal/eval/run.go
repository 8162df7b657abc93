package eval

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// hopeless is how many trials may fail, with none scored, before their set-up is given up.
const hopeless = 5

// Progress is told how many of the steps are done. Calls never overlap.
type Progress func(done, total int)

// Plan says how the cases are put to a model.
type Plan struct {
	Caller       policy.Caller
	Model        string
	Instructions string
	Settings     convo.Settings // each run after the first takes the next Seed
	Runs         int
	Concurrency  int
	MaxReads     int // other reads that may come before the expected tool
}

// Run puts every case to the model, through a loop whose config the set-up has
// been applied to and whose calls [Rehearse] answers. What the provider fails is
// part of the result; an error means that no set-up could do better.
func (s *Suite) Run(ctx context.Context, l *loop.Loop, setup Setup, plan Plan, progress Progress) (*Result, error) {
	r := &runner{suite: s, loop: l, plan: plan}
	for _, server := range s.servers {
		r.wanted = append(r.wanted, gate.Wanted{Label: server.Label})
	}
	var err error
	if r.view, err = l.Gate.View(ctx, plan.Caller, r.wanted, nil); err != nil {
		return nil, err
	}
	trials := make([]Trial, len(s.cases)*plan.Runs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(plan.Concurrency)
	for i := range trials {
		group.Go(func() (err error) {
			// Run by run, so that one case that always fails does not look like a set-up that does.
			if trials[i], err = r.try(ctx, &s.cases[i%len(s.cases)], i/len(s.cases)); err == nil {
				r.count(trials[i].Outcome, func(done int) { progress(done, len(trials)) })
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return summarise(setup, len(r.view.Tools()), trials), nil
}

// runner is one set-up under way.
type runner struct {
	suite  *Suite
	loop   *loop.Loop
	plan   Plan
	wanted []gate.Wanted
	view   *gate.View

	mu           sync.Mutex
	done, failed int
}

func (r *runner) count(outcome Outcome, report func(done int)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.done++; outcome == Failed {
		r.failed++
	}
	report(r.done)
}

func (r *runner) isHopeless() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failed >= max(hopeless, r.plan.Concurrency) && r.failed == r.done
}

func (r *runner) try(ctx context.Context, c *resolvedCase, run int) (Trial, error) {
	j := &judge{suite: r.suite, c: c, view: r.view, maxReads: r.plan.MaxReads}
	j.Line, j.Query, j.Expect, j.Run = c.Line, c.Query, c.Expect, run+1
	if ctx.Err() != nil {
		return j.Trial, ctx.Err()
	}
	if r.isHopeless() {
		j.fail(fmt.Sprintf("not tried, since the first %d or more all failed", hopeless))
		return j.Trial, nil
	}
	trial, stop := context.WithCancel(ctx)
	defer stop()
	events, err := r.loop.Run(trial, r.request(c, run))
	switch kind := fault.From(err).Kind; {
	case err == nil:
		j.follow(events, stop)
	case kind == fault.Invalid || kind == fault.TooLarge:
		j.fail(err.Error())
	default:
		return j.Trial, err
	}
	return j.Trial, ctx.Err()
}

func (r *runner) request(c *resolvedCase, run int) *loop.Request {
	req := &loop.Request{
		Caller: r.plan.Caller, Servers: r.wanted,
		Confirm: func(context.Context, *gate.AskError) bool { return true }, // nothing runs
		Request: convo.Request{
			Model: r.plan.Model, Instructions: r.plan.Instructions, Settings: r.plan.Settings,
			Items: []convo.Item{convo.Say(convo.User, c.Query)},
		},
	}
	if req.Seed != nil {
		req.Seed = new(*req.Seed + int64(run))
	}
	return req
}
