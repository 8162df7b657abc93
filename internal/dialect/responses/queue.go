package responses

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
)

// queue reports the items of a stream one at a time, in the order in which they
// began, although a provider may overlap them or leave some to the final response.
type queue struct {
	reply   *dialect.Reply
	slots   []*slot
	head    int // the first slot that is not yet reported
	byIndex map[int]*slot
	byID    map[string]*slot
}

type slot struct {
	kind    convo.Kind
	waiting []byte     // deltas that are not yet reported
	item    outputItem // once it is done
}

func (s *slot) isDone() bool { return s.item.raw != nil }

func (q *queue) add(index *int, id string, kind convo.Kind) *slot {
	q.reply.Hold(dialect.Overhead + len(id))
	s := &slot{kind: kind}
	q.slots = append(q.slots, s)
	if q.byID == nil {
		q.byIndex, q.byID = make(map[int]*slot), make(map[string]*slot)
	}
	if index != nil {
		q.byIndex[*index] = s
	}
	if id != "" {
		q.byID[id] = s
	}
	return s
}

// find returns the slot that an event is about, which it adds if none was announced.
func (q *queue) find(index *int, id string, kind convo.Kind) *slot {
	if s := q.byID[id]; s != nil && s.kind == kind {
		return s
	}
	var s *slot
	if index != nil {
		s = q.byIndex[*index]
	} else if len(q.slots) > 0 {
		s = q.slots[len(q.slots)-1]
	}
	if s == nil || s.isDone() || s.kind != kind {
		return q.add(index, id, kind)
	}
	return s
}

func (q *queue) delta(index *int, id string, kind convo.Kind, text string) {
	s := q.find(index, id, kind)
	q.reply.Hold(len(text))
	s.waiting = append(s.waiting, text...)
	q.advance(false)
}

func (q *queue) done(index *int, item outputItem) {
	q.reply.Hold(len(item.raw))
	q.find(index, item.Text("id"), item.kind()).item = item
	q.advance(false)
}

// close reports what is left, given the output of the final response.
func (q *queue) close(output []jsontext.Value) {
	streamed := len(q.slots)
	for i, raw := range output {
		item := parseItem(raw)
		s := q.byID[item.Text("id")]
		switch {
		case s == nil && i >= streamed:
			q.slots = append(q.slots, &slot{item: item})
			continue
		case s == nil:
			s = q.slots[i]
		}
		if !s.isDone() && s.kind == item.kind() {
			s.item = item
		}
	}
	q.advance(true)
}

func (q *queue) advance(closing bool) {
	for ; q.head < len(q.slots); q.head++ {
		s := q.slots[q.head]
		q.reply.Delta(s.kind, string(s.waiting))
		s.waiting = s.waiting[:0]
		switch {
		case s.isDone():
			s.item.report(q.reply)
		case closing:
			q.reply.Flush()
		default:
			return
		}
	}
}
