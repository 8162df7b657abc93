package dialect

import (
	"crypto/rand"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Overhead is about the memory that an empty item or call takes.
const Overhead = 256

// Reply turns what a decoder finds into the events of one turn, and keeps the
// promises of [convo.Event] however loosely the provider streams.
type Reply struct {
	req    *convo.Request
	origin convo.Origin
	yield  func(convo.Event, error) bool

	open    convo.Kind      // of the item whose deltas are under way, or ""
	written strings.Builder // those deltas
	calls   []convo.Item    // held until they are known to be whole
	ids     map[string]bool // of every call in the conversation; built on demand
	called  bool
	held    int // see Hold

	started, abandoned bool
}

// NewReply returns a Reply to req that hands its events to yield.
func NewReply(req *convo.Request, origin convo.Origin, yield func(convo.Event, error) bool) *Reply {
	return &Reply{req: req, origin: origin, yield: yield}
}

// Started reports whether any event has been handed on.
func (r *Reply) Started() bool { return r.started }

// Hold counts bytes of a stream that stay in memory until the turn ends. A decoder
// reports all that it keeps or passes on, with [Overhead] for each piece kept apart.
func (r *Reply) Hold(size int) { r.held += size }

// Held returns the sum of what was given to [Reply.Hold].
func (r *Reply) Held() int { return r.held }

// Abandoned reports whether the consumer wants no more events.
func (r *Reply) Abandoned() bool { return r.abandoned }

func (r *Reply) emit(e convo.Event) {
	r.started = true
	r.abandoned = r.abandoned || !r.yield(e, nil)
}

// Delta adds to the text of a Message or Reasoning item, ending any item of the other kind.
func (r *Reply) Delta(kind convo.Kind, s string) {
	if s == "" {
		return
	}
	if r.open != kind {
		r.Flush()
		r.release()
		r.open = kind
	}
	r.written.WriteString(s)
	event := convo.Event{Kind: convo.TextDelta, Delta: s}
	if kind == convo.Reasoning {
		event.Kind = convo.ReasoningDelta
	}
	r.emit(event)
}

// Flush ends the item whose deltas are under way, if there is one.
func (r *Reply) Flush() {
	if r.open != "" {
		r.Item(convo.Item{Kind: r.open})
	}
}

// Item adds a finished item. If it ends a run of deltas, their text stands where
// the two disagree, since it has been shown. A FunctionCall whose Status is
// Running was cut off.
func (r *Reply) Item(item convo.Item) {
	if item.Kind != r.open {
		r.Flush()
	} else if rest, agrees := strings.CutPrefix(item.Text(), r.written.String()); agrees {
		r.Delta(item.Kind, rest)
	} else {
		item.Parts = []convo.Part{{Kind: convo.Text, Text: r.written.String()}}
	}
	r.open = ""
	r.written.Reset()
	r.Hold(Overhead)

	if item.Kind == convo.Message {
		item.Role = convo.Assistant
	}
	if item.Raw != nil {
		item.Origin = r.origin
	}
	if item.Kind == convo.FunctionCall {
		r.calls = append(r.calls, item)
		return
	}
	r.release()
	r.emit(convo.Event{Kind: convo.ItemDone, Item: &item})
}

// release hands on the calls held so far.
func (r *Reply) release() {
	for i := range r.calls {
		item := &r.calls[i]
		if item.Call.Status == convo.Running || r.req.Choice.Mode == convo.None {
			continue
		}
		if blank := strings.TrimSpace(item.Call.Arguments); blank == "" || blank == "null" {
			item.Call.Arguments = "{}"
		}
		item.Call.ID = r.unique(item.Call.ID)
		r.called = true
		r.emit(convo.Event{Kind: convo.ItemDone, Item: item})
	}
	r.calls = nil
}

func (r *Reply) unique(id string) string {
	if r.ids == nil {
		r.ids = make(map[string]bool, len(r.req.Items)/2)
		for i := range r.req.Items {
			if item := &r.req.Items[i]; item.Kind == convo.FunctionCall {
				r.ids[item.Call.ID] = true
			}
		}
	}
	if id == "" || r.ids[id] {
		id = "call_" + rand.Text()
	}
	r.ids[id] = true
	return id
}

// Finish ends the turn. It works out StopCalls itself, since providers that
// stream often report a plain stop.
func (r *Reply) Finish(stop convo.Stop, usage convo.Usage) {
	r.Flush()
	if stop != convo.StopDone {
		// The last call may parse and still lack arguments: some providers close what was cut.
		for i, item := range r.calls {
			if stop == convo.StopFiltered || i == len(r.calls)-1 || !jsontext.Value(item.Call.Arguments).IsValid() {
				item.Call.Status = convo.Running
			}
		}
	}
	r.release()
	if stop == convo.StopDone && r.called {
		stop = convo.StopCalls
	}
	r.emit(convo.Event{Kind: convo.TurnDone, Stop: stop, Usage: usage})
}

// WithReasoning returns u with its reasoning counted in Output. xAI and Gemini
// count it beside the output, which shows in their total.
func WithReasoning(u convo.Usage, total int) convo.Usage {
	if beside := total - u.Input - u.Output; beside > 0 {
		u.Output += beside
		if u.Reasoning == 0 {
			u.Reasoning = beside
		}
	} else if u.Reasoning > u.Output {
		u.Output += u.Reasoning
	}
	return u
}

// CallArguments returns arguments that a provider sent as a string or, against
// its dialect, as the object itself.
func CallArguments(v jsontext.Value) string {
	switch v.Kind() {
	case '"':
		return rawjson.Unquote(v)
	case 'n':
		return ""
	default:
		return string(v)
	}
}
