package responses

import (
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// stream turns the loop's events into those of one response, however many turns it takes.
type stream struct {
	*flavour
	source *eventSource

	pending  buffer // events not yet sent
	sequence int

	responseID string
	response   buffer // so far: what was asked, and the items that are done
	open       []*openItem
	items      int
}

// openItem has been announced, and is not yet done.
type openItem struct {
	item
	index int
	said  []byte // its deltas; nil until its first part is open
}

// relay reports whether the client is still there.
func (s *stream) relay(event convo.Event) bool {
	firstWord := false
	switch event.Kind {
	case convo.Started:
		s.start(event.Response)
	case convo.ItemAdded:
		s.announce(event.Item)
		if event.Item.Kind != convo.ServerCall || event.Item.Call.Status != convo.Running {
			return true // a delta or the item's end follows at once
		}
	case convo.TextDelta, convo.ReasoningDelta:
		firstWord = s.open[0].said == nil
		s.say(s.open[0], event.Delta)
	case convo.ItemDone:
		if it, ok := s.show(s.responseID, event.Item); ok {
			s.finish(it)
		}
	default:
		s.end(event.Response)
		return s.source.sendLast(s.pending) == nil
	}
	err := s.source.send(s.pending, firstWord)
	s.pending = s.pending[:0]
	return err == nil
}

// event begins an event. Its members are added, and the result given to emit.
func (s *stream) event(name string) buffer {
	s.sequence++
	return s.pending.raw("event: response.").raw(name).raw("\ndata: ").
		raw(`{"type":"response.`).raw(name).raw(`","sequence_number":`).number(s.sequence - 1)
}

// about begins an event about an open item.
func (s *stream) about(it *openItem, name string) buffer {
	return s.event(name).raw(`,"item_id":`).text(it.id).raw(`,"output_index":`).number(it.index)
}

func (s *stream) aboutPart(it *openItem, name string, part int) buffer {
	if it.Kind == convo.Reasoning {
		return s.about(it, name).raw(`,"summary_index":`).number(part)
	}
	return s.about(it, name).raw(`,"content_index":`).number(part)
}

func (s *stream) emit(event buffer) { s.pending = event.raw("}\n\n") }

func (s *stream) emitResponse(name string, r *convo.Response) {
	s.emit(append(s.event(name).raw(`,"response":`), s.response...).raw(`]`).ending(s.flavour, r))
}

func (s *stream) start(r *convo.Response) {
	s.responseID, s.pending = r.ID, make(buffer, 0, 4<<10)
	s.response = make(buffer, 0, 4<<10).asked(r).raw(`,"output":[`)
	s.emitResponse("created", r)
	s.emitResponse(inProgress, r)
}

func (s *stream) end(r *convo.Response) {
	for len(s.open) > 0 {
		cut := *s.open[0].Item
		cut.Parts = []convo.Part{{Kind: convo.Text, Text: string(s.open[0].said)}}
		it := s.open[0].item
		it.Item, it.status = &cut, incomplete
		s.finish(it)
	}
	status, _ := statusOf(r)
	s.emitResponse(status, r)
	s.pending = s.pending.raw(s.endOfStream)
}

func (s *stream) announce(added *convo.Item) {
	shown, ok := s.show(s.responseID, added)
	if !ok {
		return
	}
	it := &openItem{item: shown, index: s.items}
	it.status = inProgress
	s.open, s.items = append(s.open, it), s.items+1
	s.emit(s.event("output_item.added").raw(`,"output_index":`).number(it.index).raw(`,"item":`).item(it.item))

	switch {
	case it.Kind == convo.ToolListing:
		s.emit(s.about(it, "mcp_list_tools.in_progress"))
	case it.Kind == convo.FunctionCall:
		s.emit(s.about(it, "function_call_arguments.delta").raw(`,"delta":`).text(it.Call.Arguments))
		s.emit(s.about(it, "function_call_arguments.done").call(it.Call, true))
	case it.Kind == convo.ServerCall && it.Call.Status != convo.Asked:
		s.emit(s.about(it, "mcp_call.in_progress"))
		if !s.argumentsAtOnce {
			s.emit(s.about(it, "mcp_call_arguments.delta").raw(`,"delta":`).text(it.Call.Arguments))
		}
		s.emit(s.about(it, "mcp_call_arguments.done").raw(`,"arguments":`).text(it.Call.Arguments))
	}
}

// openText opens an item's first part, unless it is open.
func (s *stream) openText(it *openItem) {
	switch {
	case it.said != nil:
		return
	case it.Kind == convo.Reasoning:
		s.emit(s.aboutPart(it, "reasoning_summary_part.added", 0).raw(`,"part":`).summaryPart(""))
	default:
		s.emit(s.aboutPart(it, "content_part.added", 0).raw(`,"part":`).outputPart(convo.Part{Kind: convo.Text}))
	}
	it.said = []byte{}
}

func (s *stream) say(it *openItem, delta string) {
	if delta == "" {
		return
	}
	s.openText(it)
	it.said = append(it.said, delta...)
	if it.Kind == convo.Reasoning {
		s.emit(s.aboutPart(it, "reasoning_summary_text.delta", 0).raw(`,"delta":`).text(delta))
	} else {
		s.emit(s.aboutPart(it, "output_text.delta", 0).raw(`,"delta":`).text(delta).raw(`,"logprobs":[]`))
	}
}

// finish ends the oldest open item: items are done in the order of their announcement.
func (s *stream) finish(done item) {
	it := s.open[0]
	it.item, s.open = done, s.open[1:]
	switch {
	case it.Kind == convo.Message:
		for i, part := range spoken(it.Parts) {
			s.finishPart(it, i, part)
		}
	case it.Kind == convo.Reasoning && it.said != nil:
		s.emit(s.aboutPart(it, "reasoning_summary_text.done", 0).raw(`,"text":`).text(it.Text()))
		s.emit(s.aboutPart(it, "reasoning_summary_part.done", 0).raw(`,"part":`).summaryPart(it.Text()))
	case it.Kind == convo.ToolListing:
		s.emit(s.about(it, "mcp_list_tools.completed"))
	case it.Kind == convo.ServerCall && it.Call.Status != convo.Asked && it.status != incomplete:
		s.emit(s.about(it, "mcp_call."+it.status))
	}
	s.response = s.response.next()
	start := len(s.response)
	s.response = s.response.item(it.item)
	s.emit(append(s.event("output_item.done").raw(`,"output_index":`).number(it.index).raw(`,"item":`), s.response[start:]...))
}

func (s *stream) finishPart(it *openItem, index int, part convo.Part) {
	if part.Kind == convo.Text {
		s.openText(it)
		for i, annotation := range rawjson.Elements(part.Annotations) {
			s.emit(s.aboutPart(it, "output_text.annotation.added", index).raw(`,"annotation_index":`).number(i).raw(`,"annotation":`).json(annotation))
		}
		s.emit(s.aboutPart(it, "output_text.done", index).raw(`,"text":`).text(part.Text).raw(`,"logprobs":[]`))
	} else {
		s.emit(s.aboutPart(it, "content_part.added", index).raw(`,"part":`).outputPart(convo.Part{Kind: convo.Refusal}))
		if s.refusalEvents {
			s.emit(s.aboutPart(it, "refusal.delta", index).raw(`,"delta":`).text(part.Text))
			s.emit(s.aboutPart(it, "refusal.done", index).raw(`,"refusal":`).text(part.Text))
		}
	}
	s.emit(s.aboutPart(it, "content_part.done", index).raw(`,"part":`).outputPart(part))
}
