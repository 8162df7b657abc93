package chat

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// completion is a whole reply, or one chunk of a stream.
type completion struct {
	Choices []struct {
		Message *message `json:"message"`
		Delta   *message `json:"delta"`
		Finish  string   `json:"finish_reason"`
	} `json:"choices"`
	Usage  *usage         `json:"usage"`
	Object string         `json:"object"`
	Error  jsontext.Value `json:"error"`
}

type message struct {
	thought
	Content jsontext.Value `json:"content"`
	Refusal string         `json:"refusal"`
	Calls   []fragment     `json:"tool_calls"`
}

// text reads content that is a string or a list of parts.
func (m *message) text() string {
	if m.Content.Kind() != '[' {
		return rawjson.Unquote(m.Content)
	}
	var s strings.Builder
	for _, raw := range rawjson.Elements(m.Content) {
		s.WriteString(rawjson.Split(raw).Text("text"))
	}
	return s.String()
}

func (m *message) size() int {
	size := len(m.Content) + len(m.Refusal) + len(m.thought.Content) + len(m.Reasoning)
	for _, detail := range m.Details {
		size += len(detail)
	}
	for _, f := range m.Calls {
		size += len(f.ID) + len(f.Function.Name) + len(f.Function.Arguments) + len(f.Extra)
	}
	return size
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	PromptDetails struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	CostTicks int64 `json:"cost_in_usd_ticks"`
}

// Decoder reads one reply.
type Decoder struct {
	reply *dialect.Reply

	content, reasoning strings.Builder // of the thought under way
	details            []jsontext.Value
	refusal            strings.Builder
	calls              calls

	answered bool
	finish   string
	usage    usage
}

// NewDecoder returns a Decoder that reports to reply.
func NewDecoder(reply *dialect.Reply) *Decoder { return &Decoder{reply: reply} }

// Whole reads a reply that was not streamed.
func (d *Decoder) Whole(body []byte) error {
	if err := d.read(body, true); err != nil {
		return err
	}
	return d.conclude()
}

// Event reads the data of one event, and reports whether it was the last.
func (d *Decoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, d.conclude()
	}
	return false, d.read(data, false)
}

// End is called if a stream ends before its last event. Some servers send no
// [DONE], so a finish reason is enough.
func (d *Decoder) End() error {
	if d.finish == "" {
		return dialect.ErrCutShort
	}
	return d.conclude()
}

func (d *Decoder) read(data jsontext.Value, whole bool) error {
	if data.Kind() == '[' {
		return dialect.ParseError(data)
	}
	var c completion
	if err := dialect.Unmarshal(data, &c); err != nil {
		return err
	}
	if !rawjson.Absent(c.Error) || c.Object == "error" {
		return dialect.ParseError(data)
	}
	if c.Usage != nil {
		d.usage = *c.Usage
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	d.answered, d.finish = true, cmp.Or(choice.Finish, d.finish)
	if m := cmp.Or(choice.Delta, choice.Message); m != nil {
		d.add(m, whole)
	}
	return nil
}

func (d *Decoder) add(m *message, whole bool) {
	d.content.WriteString(m.thought.Content)
	d.reasoning.WriteString(m.Reasoning)
	d.details = append(d.details, m.Details...)
	d.reply.Hold(m.size())
	if !whole {
		d.reply.Delta(convo.Reasoning, cmp.Or(m.thought.Content, m.Reasoning))
	}
	if text := m.text(); text != "" {
		d.endThought(whole)
		if whole {
			d.reply.Item(convo.Say(convo.Assistant, text))
		} else {
			d.reply.Delta(convo.Message, text)
		}
	}
	d.refusal.WriteString(m.Refusal)
	for _, f := range m.Calls {
		before := d.calls.entries()
		d.calls.add(f, whole)
		d.reply.Hold((d.calls.entries() - before) * dialect.Overhead)
	}
	if whole {
		d.endThought(whole)
	}
}

func (d *Decoder) endThought(whole bool) {
	t := thought{d.content.String(), d.reasoning.String(), d.details}
	text := cmp.Or(t.Content, t.Reasoning)
	if text == "" && len(t.Details) == 0 {
		return
	}
	if !whole {
		t.Details = joinDetails(t.Details)
	}
	var raw dialect.Writer
	raw.Object("", func() { t.write(&raw) })
	item := convo.Item{Kind: convo.Reasoning, Raw: raw.Bytes()}
	if text != "" {
		item.Parts = []convo.Part{{Kind: convo.Text, Text: text}}
	}
	d.reply.Item(item)
	d.content.Reset()
	d.reasoning.Reset()
	d.details = nil
}

func (d *Decoder) conclude() error {
	if !d.answered {
		return errors.New("the reply has no choices")
	}
	stop := convo.StopDone
	switch reason := strings.ToLower(d.finish); {
	case reason == "length" || reason == "max_tokens" || reason == "model_length":
		stop = convo.StopMaxTokens
	case strings.HasPrefix(reason, "content_filter") || reason == "safety" || reason == "recitation":
		stop = convo.StopFiltered
	case reason == "error" || reason == "abort" || reason == "insufficient_system_resource" || strings.Contains(reason, "malformed"):
		return &dialect.Error{Code: reason, Message: "the model stopped with " + d.finish}
	}
	d.endThought(false)
	if d.refusal.Len() > 0 {
		d.reply.Flush()
		d.reply.Item(convo.Item{Kind: convo.Message, Parts: []convo.Part{{Kind: convo.Refusal, Text: d.refusal.String()}}})
	}
	for _, c := range d.calls.list {
		if c.name != "" || len(c.arguments) > 0 {
			d.reply.Item(c.item())
		}
	}
	u := &d.usage
	d.reply.Finish(stop, dialect.WithReasoning(convo.Usage{
		Input: u.Prompt, Cached: u.PromptDetails.Cached, CacheWrite: u.PromptDetails.CacheWrite,
		Output: u.Completion, Reasoning: u.CompletionDetails.Reasoning, CostTicks: u.CostTicks,
	}, u.Total))
	return nil
}
