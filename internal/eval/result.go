package eval

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Report is the results of one model on one suite.
type Report struct {
	Model    string    `json:"model"`
	Cases    int       `json:"cases"`
	Runs     int       `json:"runs"`
	Setups   []*Result `json:"setups"`
	Warnings []string  `json:"warnings"`
}

// NewReport returns a report that has no results yet.
func (s *Suite) NewReport(plan Plan) *Report {
	return &Report{Model: plan.Model, Cases: len(s.cases), Runs: plan.Runs, Warnings: slices.Clone(s.Warnings)}
}

// Add appends a result, and returns those of its warnings that are new.
func (r *Report) Add(result *Result) []string {
	r.Setups = append(r.Setups, result)
	known := len(r.Warnings)
	for _, t := range result.Trials {
		for _, warning := range t.warnings {
			if !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(r.Warnings, warning)
			}
		}
	}
	return r.Warnings[known:]
}

// Result sums up one set-up. A rate is nil if it would rest on no case.
type Result struct {
	Setup Setup `json:"name"`
	Tools int   `json:"tools_offered"`

	RightTool *Rate `json:"right_tool"`
	// ToolExpected and NoCallExpected split RightTool by the kind of case.
	ToolExpected   *Rate `json:"tool_expected"`
	NoCallExpected *Rate `json:"no_call_expected"`
	// Stability is the share of cases in which every run made the same choice.
	Stability *Rate `json:"stability"`

	Scored       int `json:"scored"`
	Failed       int `json:"failed"`
	CutShort     int `json:"cut_short"`
	UnknownCalls int `json:"unknown_calls"`
	// The tokens are means over the scored trials, each counted until it was decided.
	InputTokens  int `json:"mean_input_tokens"`
	OutputTokens int `json:"mean_output_tokens"`

	Confusions []Confusion `json:"confusions"` // the most frequent first
	Failures   []Failure   `json:"failures"`   // likewise
	Trials     []Trial     `json:"trials"`
}

// Confusion counts the misses in which one tool was chosen for another.
type Confusion struct {
	Expected string `json:"expected"`
	Chosen   string `json:"chosen"`
	Count    int    `json:"count"`
}

// Failure counts the trials that failed for one reason.
type Failure struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Rate is a mean over cases, with its 95% Wilson interval. The runs of a case
// are not independent, so more runs do not narrow the interval.
type Rate struct {
	Value float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Cases int     `json:"cases"`
}

// newRate takes each case's share of successes.
func newRate(shares []float64) *Rate {
	if len(shares) == 0 {
		return nil
	}
	const z = 1.959964
	var sum float64
	for _, share := range shares {
		sum += share
	}
	n := float64(len(shares))
	p := sum / n
	centre := (sum + z*z/2) / (n + z*z)
	margin := z * math.Sqrt(sum*(1-p)+z*z/4) / (n + z*z)
	return &Rate{Value: p, Low: max(0, min(p, centre-margin)), High: min(1, max(p, centre+margin)), Cases: len(shares)}
}

// String returns the rate and its interval in per cent, or a dash for nil.
func (r *Rate) String() string {
	if r == nil {
		return "–"
	}
	return fmt.Sprintf("%.0f%% (%.0f–%.0f)", 100*r.Value, 100*r.Low, 100*r.High)
}

// Reaches reports whether the rate is at least minimum, with no trial left unscored.
func (r *Result) Reaches(minimum float64) bool {
	const rounding = 1e-9 // thirds do not add up exactly
	return r.Failed == 0 && r.RightTool.Value >= minimum-rounding
}

func summarise(setup Setup, tools int, trials []Trial) *Result {
	r := &Result{Setup: setup, Tools: tools, Trials: trials}
	byLine := map[int][]Trial{}
	confusions, failures := map[Confusion]int{}, map[string]int{}
	for _, t := range trials {
		if t.Outcome == Failed {
			r.Failed++
			failures[t.Error]++
			continue
		}
		r.Scored++
		r.UnknownCalls += t.UnknownCalls
		r.InputTokens += t.InputTokens
		r.OutputTokens += t.OutputTokens
		if t.CutShort {
			r.CutShort++
		}
		if t.Outcome == Miss {
			confusions[Confusion{Expected: t.Expected(), Chosen: t.Chosen}]++
		}
		byLine[t.Line] = append(byLine[t.Line], t)
	}
	r.InputTokens /= max(r.Scored, 1)
	r.OutputTokens /= max(r.Scored, 1)
	r.setRates(byLine)
	for pair, count := range confusions {
		r.Confusions = append(r.Confusions, Confusion{pair.Expected, pair.Chosen, count})
	}
	slices.SortFunc(r.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, strings.Compare(a.Expected, b.Expected), strings.Compare(a.Chosen, b.Chosen))
	})
	for reason, count := range failures {
		r.Failures = append(r.Failures, Failure{reason, count})
	}
	slices.SortFunc(r.Failures, func(a, b Failure) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Reason, b.Reason)) })
	return r
}

// setRates takes the scored runs of each case.
func (r *Result) setRates(byLine map[int][]Trial) {
	var withTool, without, stable []float64
	for _, line := range slices.Sorted(maps.Keys(byLine)) {
		runs := byLine[line]
		right, same := 0.0, 1.0
		for _, t := range runs {
			if t.Outcome == Right {
				right++
			}
			if t.Chosen != runs[0].Chosen {
				same = 0
			}
		}
		if share := right / float64(len(runs)); len(runs[0].Expect) > 0 {
			withTool = append(withTool, share)
		} else {
			without = append(without, share)
		}
		if len(runs) > 1 {
			stable = append(stable, same)
		}
	}
	r.RightTool = newRate(slices.Concat(withTool, without))
	r.ToolExpected, r.NoCallExpected, r.Stability = newRate(withTool), newRate(without), newRate(stable)
}

// Expected returns what would have been right, in words.
func (t Trial) Expected() string { return cmp.Or(strings.Join(t.Expect, " or "), noCall) }
