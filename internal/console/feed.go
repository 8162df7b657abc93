package console

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	keptCalls        = 100
	maxArgumentBytes = 1 << 10
)

// Feed keeps the latest calls, and apart from them the latest refusals, which
// would otherwise drown. Browsers ask for a copy, so none can hold up a call.
// The zero value is ready for concurrent use.
type Feed struct {
	mu              sync.Mutex
	records         int
	calls, refusals ring
}

// ring holds the last keptCalls of all the calls that it has been given.
type ring struct {
	total int
	slots [keptCalls]audit.Record
}

func (r *ring) add(call audit.Record) {
	r.slots[r.total%keptCalls] = call
	r.total++
}

func (r *ring) newestFirst(yield func(*audit.Record) bool) {
	for i := r.total - 1; i >= max(0, r.total-keptCalls); i-- {
		if !yield(&r.slots[i%keptCalls]) {
			return
		}
	}
}

// Add is a subscriber of an [audit.Log]. The feed therefore has arguments only if the log does.
func (f *Feed) Add(r audit.Record) {
	arguments := cmp.Or(string(r.Arguments[:min(len(r.Arguments), maxArgumentBytes+1)]), r.ArgumentsText)
	r.Arguments, r.ArgumentsText = nil, text.Clip(arguments, maxArgumentBytes)

	f.mu.Lock()
	defer f.mu.Unlock()
	f.records++
	if r.Decision == "" {
		f.finish(r)
		return
	}
	f.calls.add(r)
	if r.Decision == policy.Deny.String() {
		f.refusals.add(r)
	}
}

func (f *Feed) finish(outcome audit.Record) {
	for call := range f.calls.newestFirst {
		if call.Call == outcome.Call {
			call.Outcome, call.DurationMS, call.ResultBytes = outcome.Outcome, outcome.DurationMS, outcome.ResultBytes
			return
		}
	}
}

// activity is the answer to a page's poll.
type activity struct {
	Revision string `json:"revision"`
	// Cursor comes back as ?after=, and Latest is left out if nothing has happened since.
	Cursor string  `json:"cursor"`
	Latest *latest `json:"latest,omitzero"`
}

type latest struct {
	Calls    history `json:"calls"`
	Refusals history `json:"refusals"`
}

type history struct {
	Total   int            `json:"total"`
	Records []audit.Record `json:"records"` // newest first, each with its outcome once it has one
}

func (r *ring) history() history {
	h := history{r.total, make([]audit.Record, 0, keptCalls)}
	for call := range r.newestFirst {
		h.Records = append(h.Records, *call)
	}
	return h
}

func (c *console) calls(_ http.ResponseWriter, r *http.Request) (any, error) {
	_, revision := c.config()
	f := c.Feed
	f.mu.Lock()
	defer f.mu.Unlock()
	out := activity{Revision: revision, Cursor: revision + "-" + strconv.Itoa(f.records)}
	if out.Cursor != r.URL.Query().Get("after") {
		out.Latest = &latest{f.calls.history(), f.refusals.history()}
	}
	return out, nil
}
