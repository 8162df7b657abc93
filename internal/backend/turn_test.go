package backend_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/tamis-mcp/tamis/internal/backend"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t testing.TB, model *config.Model) *backend.Backend {
	t.Helper()
	router := backend.NewRouter([]*config.Model{model}, nil)
	t.Cleanup(router.Close)
	b, err := router.For("mock")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func withQuirk(model *config.Model, name, value string) *config.Model {
	model.Quirks = map[string]jsontext.Value{name: jsontext.Value(value)}
	return model
}

func question(stream bool, history ...convo.Item) *convo.Request {
	return &convo.Request{
		Model: "mock", Stream: stream,
		Items: append([]convo.Item{convo.Say(convo.User, "When is high tide?")}, history...),
		Functions: []convo.Function{
			{Name: "sea__get_tide", Description: "Tide times.", FromServer: true,
				Parameters: []byte(`{"type":"object","properties":{"port":{"type":"string"}}}`)},
			{Name: "sea__list_sites", FromServer: true, Parameters: []byte(`{"type":"object"}`)},
		},
	}
}

func call(id, name, arguments string) convo.Item {
	return convo.Item{Kind: convo.FunctionCall, Call: &convo.Call{ID: id, Name: name, Arguments: arguments}}
}

func result(of convo.Item, parts ...convo.Part) convo.Item {
	return convo.Item{Kind: convo.FunctionResult, Parts: parts, Call: &convo.Call{ID: of.Call.ID, Name: of.Call.Name, Status: convo.Completed}}
}

func words(s string) convo.Part { return convo.Part{Kind: convo.Text, Text: s} }

// outcome is the fold of a turn's events.
type outcome struct {
	items  []convo.Item
	deltas int
	usage  convo.Usage
	stop   convo.Stop
	err    error
}

// run takes one turn, and checks the promises that convo.Event makes of any.
func run(t testing.TB, b *backend.Backend, req *convo.Request) (out outcome) {
	t.Helper()
	var written string
	for e, err := range b.Turn(t.Context(), req) {
		if out.stop != "" || out.err != nil {
			t.Fatalf("%+v, %v follows the end of the turn", e, err)
		}
		out.err = err
		switch e.Kind {
		case convo.TextDelta, convo.ReasoningDelta:
			written += e.Delta
			out.deltas++
		case convo.ItemDone:
			if written != "" && written != e.Item.Text() {
				t.Fatalf("the deltas add up to %q, but their item says %q", written, e.Item.Text())
			}
			written, out.items = "", append(out.items, *e.Item)
		case convo.TurnDone:
			if written != "" {
				t.Fatalf("the deltas %q have no item", written)
			}
			out.usage, out.stop = e.Usage, e.Stop
		default:
		}
	}
	if out.stop == "" && out.err == nil {
		t.Fatal("the turn has no ending")
	}
	return out
}

func (o outcome) String() string {
	var lines []string
	for _, item := range o.items {
		if item.Call != nil {
			lines = append(lines, fmt.Sprintf("call %s %s", item.Call.Name, item.Call.Arguments))
		} else {
			lines = append(lines, fmt.Sprintf("%s %s", item.Kind, item.Text()))
		}
	}
	if o.err != nil {
		return strings.Join(append(lines, "error "+o.err.Error()), "; ")
	}
	return strings.Join(append(lines, string(o.stop)), "; ")
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantFault(t testing.TB, err error, kind fault.Kind, says string) *fault.Error {
	t.Helper()
	f, ok := errors.AsType[*fault.Error](err)
	if !ok || f.Kind != kind || !strings.Contains(f.Message, says) {
		t.Fatalf("got %#v, want a fault of kind %d that says %q", err, kind, says)
	}
	return f
}

// each runs a test for each provider, plain and streamed.
func each(t *testing.T, providers []string, test func(t *testing.T, provider string, stream bool)) {
	for _, name := range providers {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stream=%t", name, stream), func(t *testing.T) { test(t, name, stream) })
		}
	}
}

func TestTwoTurnsOnEveryProvider(t *testing.T) {
	each(t, provider.Names(), func(t *testing.T, name string, stream bool) {
		const parcel = `{"parcel":7310582946120937473}`
		first := modeltest.Call("get_tide", parcel).And("list_sites", "")
		first.Reasoning, first.Text = "Hm, Bergen.", "Un instant… 東京"
		first.Usage = convo.Usage{Input: 150, Cached: 90, CacheWrite: 7, Output: 40, Reasoning: 12}
		model := modeltest.New(t, first, modeltest.Say("At six."))
		b := open(t, model.Model("mock", name))

		req := question(stream)
		req.Instructions = "Be brief."
		req.Items = append([]convo.Item{convo.Say(convo.System, "sea: tides only")}, req.Items...)
		out := run(t, b, req)
		equal(t, out.String(), "reasoning Hm, Bergen.; message Un instant… 東京; call sea__get_tide "+parcel+"; call sea__list_sites {}; calls")
		equal(t, out.usage, first.Usage)
		equal(t, out.deltas > 0, stream)

		req.Items = append(append(req.Items, out.items...), result(out.items[2], words("06:10")), result(out.items[3]))
		equal(t, run(t, b, req).String(), "message At six.; done")
		got := model.Last()
		equal(t, got.Stream, stream)
		equal(t, got.System, "Be brief.\n\nsea: tides only")
		equal(t, got.Kinds(), "user reasoning assistant call call result result")
		equal(t, got.Texts("call"), []string{parcel, "{}"})
		equal(t, got.Result("call_1_1").Text, "06:10")
		equal(t, strings.TrimPrefix(got.Texts("reasoning")[0], "sealed:"), "Hm, Bergen.")
		equal(t, got.Offered("list_sites").Schema, `{"type":"object","properties":{}}`)
		equal(t, strings.TrimPrefix(got.Header.Get("Authorization"), "Bearer ")+got.Header.Get("X-Api-Key"), modeltest.Key)
	})
}

func TestCallCutOffByTheTokenLimitIsNotEmitted(t *testing.T) {
	each(t, modeltest.Providers(), func(t *testing.T, name string, stream bool) {
		for _, rest := range []string{`{"port":"Co`, ``, `{}`} {
			turn := modeltest.Call("get_tide", `{"port":"Bergen"}`).And("get_tide", rest)
			turn.Truncated = true
			out := run(t, open(t, modeltest.New(t, turn).Model("mock", name)), question(stream))
			equal(t, out.String(), `call sea__get_tide {"port":"Bergen"}; max_tokens`)
		}
	})
}

func TestReplyThatEndsEarlyFailsWithoutItsCalls(t *testing.T) {
	each(t, modeltest.Providers(), func(t *testing.T, name string, stream bool) {
		turn := modeltest.Call("get_tide", `{}`)
		turn.Cut = true
		out := run(t, open(t, modeltest.New(t, turn).Model("mock", name)), question(stream))
		wantFault(t, out.err, fault.ModelFailed, "ended before it was complete")
		equal(t, len(out.items), 0)
	})
}

func TestErrorInsideAReplyFailsAndIsNotRetried(t *testing.T) {
	each(t, modeltest.Providers(), func(t *testing.T, name string, stream bool) {
		for _, before := range []string{"", "High tide is"} {
			model := modeltest.New(t, modeltest.FailMidway(before, "Invalid arguments passed to the model"))
			wantFault(t, run(t, open(t, model.Model("mock", name)), question(stream)).err, fault.ModelFailed, "Invalid arguments passed")
			equal(t, len(model.Requests()), 1)
		}
	})
}

func TestCallIDsAreUniqueInTheConversation(t *testing.T) {
	each(t, modeltest.Providers(), func(t *testing.T, name string, stream bool) {
		model := modeltest.New(t, modeltest.Turn{Calls: []modeltest.ToolCall{
			{ID: "old", Name: "get_tide", Arguments: "{}"}, {ID: "new", Name: "get_tide", Arguments: "{}"}, {ID: "new", Name: "get_tide", Arguments: "{}"},
		}})
		old := call("old", "sea__get_tide", "{}")
		ids := map[string]bool{"old": true, "": true}
		for _, item := range run(t, open(t, model.Model("mock", name)), question(stream, old, result(old))).items {
			ids[item.Call.ID] = true
		}
		equal(t, len(ids), 5)
		equal(t, ids["new"], true)
	})
}

func TestRefusalsBecomeFaults(t *testing.T) {
	for _, c := range []struct {
		turn     modeltest.Turn
		kind     fault.Kind
		says     string
		attempts int
	}{
		{modeltest.Fail(400, "context too long"), fault.Invalid, "context too long", 1},
		{modeltest.Turn{Status: 400, Raw: `{"code":"invalid-argument","error":"flat words"}`}, fault.Invalid, "flat words", 1},
		{modeltest.Turn{Status: 400, Raw: `[{"error":{"code":400,"message":"wrapped words"}}]`}, fault.Invalid, "wrapped words", 1},
		{modeltest.Fail(400, "Incorrect API key provided: mo***ey"), fault.ModelFailed, "refused the gateway's key", 1},
		{modeltest.Fail(401, "no"), fault.ModelFailed, "xai refused the gateway's key", 1},
		{modeltest.Fail(403, "no"), fault.ModelFailed, "xai refused the gateway's key", 1},
		{modeltest.Fail(404, "The model mock does not exist"), fault.NotFound, "does not exist", 1},
		{modeltest.Turn{Status: 404, Raw: "<html>"}, fault.ModelFailed, "base_url", 1},
		{modeltest.Fail(413, "too big"), fault.TooLarge, "too big", 1},
		{modeltest.Fail(503, "busy"), fault.ModelFailed, "HTTP 503: busy", 3},
		{modeltest.Turn{Status: 429, Error: "slow down", Header: http.Header{"Retry-After": {"30"}}}, fault.RateLimited, "slow down", 1},
		{modeltest.Turn{Raw: `{"hello":1}`}, fault.ModelFailed, "no output", 1},
		{modeltest.Turn{Raw: `{"output":"` + strings.Repeat("x", 32<<20) + `"}`}, fault.ModelFailed, "32 MiB", 1},
		{modeltest.Turn{Raw: strings.Repeat(`data: {"type":"response.output_text.delta","delta":"`+strings.Repeat("x", 1<<20)+"\"}\n\n", 33)}, fault.ModelFailed, "32 MiB", 1},
	} {
		model := modeltest.New(t, c.turn)
		f := wantFault(t, run(t, open(t, model.Model("mock", "xai")), question(false)).err, c.kind, c.says)
		equal(t, len(model.Requests()), c.attempts)
		if c.kind == fault.RateLimited {
			equal(t, f.RetryAfter.String(), "30s")
		}
	}
}

func TestPassingFailuresAreRetriedWithTheSameBody(t *testing.T) {
	overloaded := modeltest.Turn{Raw: "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n"}
	model := modeltest.New(t, modeltest.Fail(429, "slow down"), overloaded, modeltest.Say("At six."))
	equal(t, run(t, open(t, model.Model("mock", "anthropic")), question(true)).String(), "message At six.; done")
	equal(t, model.Requests()[2].Body, model.Requests()[0].Body)
}

func TestModelThatCannotEncryptIsAskedAgainWithout(t *testing.T) {
	model := modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		if r.Field("include") != "" {
			return modeltest.Fail(400, "Encrypted content is not supported with this model.")
		}
		return modeltest.Say("At six.")
	})
	b := open(t, model.Model("mock", "openai"))
	for range 2 {
		equal(t, run(t, b, question(false)).String(), "message At six.; done")
	}
	equal(t, len(model.Requests()), 3)
}

func TestErrorsHoldNoSecret(t *testing.T) {
	each(t, modeltest.Providers(), func(t *testing.T, name string, stream bool) {
		var model *modeltest.Server
		model = modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
			echo := fmt.Sprintf("saw %v at %s?key=CANARY-C, token CANARY-B \x1b[2J", r.Header, model.URL)
			return []modeltest.Turn{modeltest.FailMidway("x", echo), modeltest.Fail(400, echo)}[r.Number%2]
		})
		entry := model.Model("mock", name)
		entry.APIKey, entry.BaseURL = config.Literal("CANARY-A"), config.Literal(model.URL+"?key=CANARY-C")
		entry.Headers = map[string]config.Value{"X-Proxy": config.Literal("Bearer CANARY-B")}
		b := open(t, entry)
		for range 2 {
			got := fmt.Sprintf("%+v", *fault.From(run(t, b, question(stream)).err))
			if !strings.Contains(got, "saw") || strings.Contains(got, "CANARY") || strings.Contains(got, "127.0.0.1") || strings.Contains(got, "\x1b") {
				t.Errorf("got %q", got)
			}
		}
		equal(t, model.Last().Header.Get("X-Proxy"), "Bearer CANARY-B")
	})
}

func TestProviderThatHangsUpIsReportedWithoutItsURL(t *testing.T) {
	model := modeltest.NewFunc(t, func(*modeltest.Request) modeltest.Turn { panic(http.ErrAbortHandler) })
	entry := model.Model("mock", "vllm")
	entry.BaseURL = config.Literal(model.URL + "?key=CANARY")
	f := wantFault(t, run(t, open(t, entry), question(false)).err, fault.ModelFailed, "could not be reached")
	equal(t, strings.Contains(f.Message, "CANARY"), false)
}

func TestTurnStopsWhenItsCallerDoes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	model := modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		if r.Number == 1 {
			return modeltest.Say("At six.")
		}
		cancel()
		return modeltest.Turn{Wait: make(chan struct{})}
	})
	b := open(t, model.Model("mock", "xai"))
	for range b.Turn(ctx, question(true)) {
		break // the runtime panics if anything more is yielded
	}
	var last error
	for _, last = range b.Turn(ctx, question(true)) { //nolint:revive // only the last one matters
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("got %v", last)
	}
}
