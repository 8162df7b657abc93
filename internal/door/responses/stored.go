package responses

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
)

const (
	defaultPage = 20
	maxPage     = 100
)

func (x *exchange) responseID() string { return bareID(x.r.PathValue("id"), responsePrefix) }

func (x *exchange) retrieve() error {
	if x.r.URL.Query().Get("stream") == "true" {
		return fault.Field("stream", "a stored response cannot be streamed again; leave this out to get it whole")
	}
	response, err := x.loop.Stored(x.r.Context(), x.caller, x.responseID())
	if err != nil {
		return err
	}
	x.reply(http.StatusOK, x.wholeResponse(response))
	return nil
}

func (x *exchange) delete() error {
	if err := x.loop.Delete(x.r.Context(), x.caller, x.responseID()); err != nil {
		return err
	}
	x.reply(http.StatusOK, buffer(`{"id":`).text(responsePrefix+x.responseID()).raw(`,"object":"response","deleted":true}`))
	return nil
}

// listInput lists all that came before a response: earlier turns, then its own input.
func (x *exchange) listInput() error {
	chain, err := x.loop.Conversation(x.r.Context(), x.caller, x.responseID())
	if err != nil && fault.From(err).Kind == fault.Invalid { // an earlier turn was deleted
		chain = make([]*convo.Response, 1)
		chain[0], err = x.loop.Stored(x.r.Context(), x.caller, x.responseID())
	}
	if err != nil {
		return err
	}
	var items []item
	for turn, response := range chain {
		steps := response.Input
		if turn < len(chain)-1 {
			steps = slices.Concat(steps, response.Output)
		}
		for i := range steps {
			if it, ok := x.show(response.ID, &steps[i]); ok {
				items = append(items, it)
			}
		}
	}
	items, more, err := page(items, x.r.URL.Query())
	if err != nil {
		return err
	}
	b, first, last := buffer(`{"object":"list","data":[`), "", ""
	for _, it := range items {
		b, first, last = b.next().item(it), cmp.Or(first, it.id), it.id
	}
	x.reply(http.StatusOK, b.raw(`],"first_id":`).textOrNull(first).raw(`,"last_id":`).textOrNull(last).
		raw(`,"has_more":`).raw(strconv.FormatBool(more)).raw(`}`))
	return nil
}

func page(items []item, query url.Values) (_ []item, more bool, _ error) {
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage)))
	if err != nil || limit < 1 || limit > maxPage {
		return nil, false, fault.Field("limit", "must be a whole number from 1 to %d", maxPage)
	}
	// An id that a caller replayed twice would send a pager round in circles.
	seen := map[string]bool{}
	items = slices.DeleteFunc(items, func(it item) (again bool) {
		again, seen[it.id] = seen[it.id], true
		return again
	})
	switch query.Get("order") {
	case "desc", "":
		slices.Reverse(items)
	case "asc":
	default:
		return nil, false, fault.Field("order", `must be "asc" or "desc"`)
	}
	if after := query.Get("after"); after != "" {
		if !seen[after] {
			return nil, false, fault.Field("after", "is not the id of an input item of this response")
		}
		items = items[slices.IndexFunc(items, func(it item) bool { return it.id == after })+1:]
	}
	return items[:min(limit, len(items))], len(items) > limit, nil
}

// storedItems returns a function that finds an output item among the caller's
// responses, reading each once. It returns nil for an id that names none. What
// it reads is bounded as the request would be that sent it whole.
func (x *exchange) storedItems() func(id string) (*convo.Item, error) {
	items, room := map[string]*convo.Item{}, x.loop.Gate.Config().Limits.RequestBytes
	return func(id string) (*convo.Item, error) {
		if items[id] != nil || responseOf(id) == "" {
			return items[id], nil
		}
		response, err := x.loop.Stored(x.r.Context(), x.caller, responseOf(id))
		if err != nil {
			if fault.From(err).Kind == fault.NotFound {
				err = nil
			}
			return nil, err
		}
		if room -= int64(convo.Size(response.Output)); room < 0 {
			return nil, fault.New(fault.TooLarge, "the responses that the request refers to are larger than limits.request_size; use previous_response_id")
		}
		for i := range response.Output {
			items[itemID(response.ID, &response.Output[i])] = &response.Output[i]
		}
		return items[id], nil
	}
}
