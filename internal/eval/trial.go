package eval

import (
	"context"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/gate"
)

const (
	// maxSearches is how often a model may use the gateway's own tools before it has to choose.
	maxSearches = 4
	noCall      = "(no call)"
)

// Rehearse answers a call in its server's place.
func Rehearse(string, string, jsontext.Value) jsontext.Value {
	return jsontext.Value(`{"content":[{"type":"text","text":"The call succeeded. Its data is left out here: ` +
		`assume that it holds what you looked for, make up any value that you need from it, and go on with the request."}]}`)
}

// Outcome is how a trial ended.
type Outcome string

// The outcomes.
const (
	Right  Outcome = "right"
	Miss   Outcome = "miss"
	Failed Outcome = "failed" // the provider gave nothing to judge; no rate counts it
)

// Trial is one run of one case in one set-up.
type Trial struct {
	Line    int      `json:"line"`
	Query   string   `json:"query"`
	Expect  []string `json:"expect"`
	Run     int      `json:"run"` // from 1
	Outcome Outcome  `json:"outcome"`
	// Chosen is the tool that the outcome rests on, or "(no call)".
	Chosen string   `json:"chosen,omitzero"`
	Calls  []string `json:"calls"`
	Error  string   `json:"error,omitzero"`

	UnknownCalls int  `json:"unknown_calls"` // to tools that are hidden or do not exist
	Reads        int  `json:"reads"`         // of other tools than the expected ones
	CutShort     bool `json:"cut_short"`     // by the cap on tokens, before it was decided
	InputTokens  int  `json:"input_tokens"`
	OutputTokens int  `json:"output_tokens"`

	warnings []string // such as of a setting that the provider does not take
}

// judge follows a trial, and decides it as early as it can.
type judge struct {
	Trial
	suite    *Suite
	c        *resolvedCase
	view     *gate.View
	maxReads int

	searches int
}

// follow reads the loop's events to their end. Once the trial is decided it calls
// stop, so that no answer is paid for; the loop still reports what was used.
func (j *judge) follow(events iter.Seq[convo.Event], stop context.CancelFunc) {
	var turn []*convo.Call
	for e := range events {
		switch {
		case e.Kind == convo.Finished:
			j.conclude(e.Response)
		case e.Item == nil || e.Item.Kind != convo.ServerCall:
		case e.Kind == convo.ItemAdded:
			turn = append(turn, e.Item.Call)
		case turn != nil: // a turn's calls are all added before the first is done
			if j.Outcome = j.weigh(turn); j.Outcome != "" {
				stop()
			}
			turn = nil
		}
	}
}

// weigh judges the calls of one turn together: the right tool does not excuse a
// wrong one beside it. It returns "" if the model may still get there.
func (j *judge) weigh(turn []*convo.Call) Outcome {
	var right, wrong []string
	for _, call := range turn {
		offered, t, name := j.view.Lookup(call.Function), j.suite.lookup(call.Server, call.Name), call.Function
		if offered != nil && t != nil {
			name = j.suite.spell(t)
		}
		j.Calls = append(j.Calls, name)
		switch {
		case offered == nil:
			j.UnknownCalls++
			wrong = append(wrong, name)
		case !slices.Contains(j.view.Servers(), offered.Server): // the gateway's own
			j.searches++
		case j.c.position(t) >= 0:
			right = append(right, name)
		case len(j.c.expected) > 0 && j.Reads < j.maxReads && offered.Definition().Effect().Effect == effect.Read:
			if j.Reads++; j.Reads == 1 {
				j.Chosen = name // the choice, unless a better one follows
			}
		default:
			wrong = append(wrong, name)
		}
	}
	switch {
	case wrong != nil:
		j.Chosen = wrong[0]
		return Miss
	case right != nil:
		j.Chosen = slices.Min(right)
		return Right
	case j.searches > maxSearches:
		j.Chosen = j.Calls[len(j.Calls)-1]
		return Miss
	}
	return ""
}

// conclude settles a trial that no call decided.
func (j *judge) conclude(response *convo.Response) {
	j.InputTokens, j.OutputTokens = response.Usage.Input, response.Usage.Output
	j.warnings = response.Warnings
	switch {
	case j.Outcome != "":
	case response.Err != nil:
		j.fail(response.Err.Error())
	case response.Stop == convo.StopFiltered:
		j.fail("the provider's content filter stopped the reply")
	case response.Stop == convo.StopMaxTokens && j.Reads == 0 && response.Answer() == "":
		j.fail("the cap on output tokens came before any choice; raise --max-tokens")
	case len(j.c.expected) == 0:
		j.Outcome, j.CutShort = Right, response.Stop == convo.StopMaxTokens
	default:
		j.Outcome, j.CutShort = Miss, response.Stop == convo.StopMaxTokens
	}
	if j.Chosen == "" && j.Outcome != Failed {
		j.Chosen = noCall
	}
}

func (t *Trial) fail(reason string) { t.Outcome, t.Chosen, t.Error = Failed, "", reason }
