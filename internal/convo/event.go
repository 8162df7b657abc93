package convo

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// EventKind says which fields of an [Event] are in use.
type EventKind uint8

// A backend's turn is any number of deltas and finished items, then TurnDone.
// Items never interleave: a delta belongs to the item of the next ItemDone, and
// an item's deltas, if it has any, add up to its text.
//
// The loop's stream is Started, the items of every turn, then Finished. There
// each item is announced by ItemAdded before its deltas and its ItemDone. Only
// ServerCalls overlap: those of one turn are all added, run together, and are
// done in the same order.
const (
	TextDelta      EventKind = iota + 1 // Delta
	ReasoningDelta                      // Delta
	ItemDone                            // Item
	TurnDone                            // Usage and Stop; backends only
	Started                             // Response, with no output yet
	ItemAdded                           // Item, whose text or outcome may be yet to come
	Finished                            // Response, whole and already stored
)

// Event is one step of a stream. What it points to is never modified afterwards.
type Event struct {
	Kind     EventKind
	Delta    string
	Item     *Item // the loop sets it on deltas too, to the item as added
	Usage    Usage
	Stop     Stop
	Response *Response
}

// Stop says why a turn or a response ended.
type Stop string

// The reasons to stop.
const (
	StopDone      Stop = "done"
	StopCalls     Stop = "calls" // the caller has functions to run or approvals to answer
	StopMaxTokens Stop = "max_tokens"
	StopFiltered  Stop = "filtered"
	StopFailed    Stop = "failed"
)

// Usage counts tokens. Input includes Cached and CacheWrite; Output includes Reasoning.
type Usage struct {
	Input      int `json:"input"`
	Cached     int `json:"cached,omitzero"`
	CacheWrite int `json:"cache_write,omitzero"`
	Output     int `json:"output"`
	Reasoning  int `json:"reasoning,omitzero"`
	// ServerCalls counts the MCP calls that succeeded.
	ServerCalls int `json:"server_calls,omitzero"`
	// CostTicks is the price in 10⁻¹⁰ USD, where the provider reports one.
	CostTicks int64 `json:"cost_ticks,omitzero"`
}

// Add accumulates another turn.
func (u *Usage) Add(turn Usage) {
	u.Input += turn.Input
	u.Cached += turn.Cached
	u.CacheWrite += turn.CacheWrite
	u.Output += turn.Output
	u.Reasoning += turn.Reasoning
	u.ServerCalls += turn.ServerCalls
	u.CostTicks += turn.CostTicks
}

// Response is the fold of the loop's events: what a plain reply shows, and what
// the store keeps.
type Response struct {
	ID           string    `json:"id"` // letters and digits; doors add their own prefix
	Previous     string    `json:"previous,omitzero"`
	Model        string    `json:"model"`
	Created      time.Time `json:"created"`
	Completed    time.Time `json:"completed,omitzero"`
	Instructions string    `json:"instructions,omitzero"`
	Input        []Item    `json:"input"` // of this request alone
	Output       []Item    `json:"output"`
	Usage        Usage     `json:"usage"`
	Stop         Stop      `json:"stop,omitzero"`
	// Echo is what the door repeats of the request. It holds no secret.
	Echo jsontext.Value `json:"echo,omitzero"`

	// Warnings name the settings that the provider will not get.
	Warnings []string `json:"-"`
	// Findings name the checks that the request's scopes fail, as "check; server=label".
	Findings []string `json:"-"`
	// Err is why Stop is StopFailed. A failed response is stored only if it called servers.
	Err error `json:"-"`
	// Stored says that the loop has stored it.
	Stored bool `json:"-"`
}

// CalledServers reports whether a tool may have run, in which case a client must
// not repeat the request of its own accord.
func (r *Response) CalledServers() bool {
	return r != nil && slices.ContainsFunc(r.Output, func(it Item) bool { return it.Kind == ServerCall && it.Call.Status != Asked })
}

// Answer returns the last message: its text, and then any refusal.
func (r *Response) Answer() string {
	for _, it := range slices.Backward(r.Output) {
		if it.Kind == Message {
			return it.Text() + it.Refusal()
		}
	}
	return ""
}
