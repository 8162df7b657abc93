package messages

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

type message struct {
	Content []jsontext.Value `json:"content"`
	Stop    string           `json:"stop_reason"`
	Usage   usage            `json:"usage"`
	Error   jsontext.Value   `json:"error"`
}

// usage counts cached input beside the rest, not within it.
type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
	Details    struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

type event struct {
	Type    string         `json:"type"`
	Message message        `json:"message"`
	Block   jsontext.Value `json:"content_block"`
	Usage   usage          `json:"usage"`
	Delta   struct {
		Text      string `json:"text"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
		JSON      string `json:"partial_json"`
		Stop      string `json:"stop_reason"`
	} `json:"delta"`
}

// Decoder reads one reply.
type Decoder struct {
	reply *dialect.Reply

	block                      rawjson.Object // the one under way, as it started
	thinking, signature, input strings.Builder

	stop  string
	usage usage
}

// NewDecoder returns a Decoder that reports to reply.
func NewDecoder(reply *dialect.Reply) *Decoder { return &Decoder{reply: reply} }

// Whole reads a reply that was not streamed.
func (d *Decoder) Whole(body []byte) error {
	var m message
	if err := dialect.Unmarshal(body, &m); err != nil {
		return err
	}
	if !rawjson.Absent(m.Error) {
		return dialect.ParseError(body)
	}
	if m.Content == nil {
		return errors.New("the reply has no content")
	}
	for _, raw := range m.Content {
		d.start(raw)
		d.endBlock()
	}
	d.stop, d.usage = m.Stop, m.Usage
	d.conclude()
	return nil
}

// Event reads the data of one event, and reports whether it was the last.
func (d *Decoder) Event(data []byte) (last bool, err error) {
	var e event
	if err := dialect.Unmarshal(data, &e); err != nil {
		return true, err
	}
	d.reply.Hold(len(e.Block) + len(e.Delta.Text) + len(e.Delta.Thinking) + len(e.Delta.Signature) + len(e.Delta.JSON))
	switch e.Type {
	case "message_start":
		d.usage = e.Message.Usage
	case "content_block_start":
		d.endBlock()
		d.start(e.Block)
		e.Delta.Text, e.Delta.Thinking = d.block.Text("text"), d.block.Text("thinking")
		fallthrough
	case "content_block_delta":
		d.reply.Delta(convo.Message, e.Delta.Text)
		d.reply.Delta(convo.Reasoning, e.Delta.Thinking)
		d.thinking.WriteString(e.Delta.Thinking)
		d.signature.WriteString(e.Delta.Signature)
		d.input.WriteString(e.Delta.JSON)
	case "content_block_stop":
		d.endBlock()
	case "message_delta":
		d.stop = e.Delta.Stop
		d.usage.update(e.Usage)
	case "message_stop":
		d.endBlock()
		d.conclude()
		return true, nil
	case "error":
		return true, dialect.ParseError(data)
	}
	return false, nil
}

// End is called if a stream ends before its last event.
func (d *Decoder) End() error { return dialect.ErrCutShort }

func (d *Decoder) start(block jsontext.Value) {
	d.block = rawjson.Split(block) // what is no object has no type, and is skipped
	d.thinking.Reset()
	d.signature.Reset()
	d.input.Reset()
}

func (d *Decoder) endBlock() {
	block := d.block
	d.block = nil
	switch block.Text("type") {
	case "text":
		if text := block.Text("text"); text != "" {
			d.reply.Item(convo.Say(convo.Assistant, text))
		}
		d.reply.Flush()
	case "thinking", "redacted_thinking":
		if d.thinking.Len() > 0 {
			block = block.With("thinking", rawjson.Quote(d.thinking.String()))
		}
		if d.signature.Len() > 0 {
			block = block.With("signature", rawjson.Quote(d.signature.String()))
		}
		item := convo.Item{Kind: convo.Reasoning, Raw: block.Encode()}
		if text := block.Text("thinking"); text != "" {
			item.Parts = []convo.Part{{Kind: convo.Text, Text: text}}
		}
		d.reply.Item(item)
	case "tool_use":
		call := &convo.Call{ID: block.Text("id"), Name: block.Text("name"), Arguments: d.input.String()}
		if call.Arguments == "" {
			call.Arguments = dialect.CallArguments(block.Get("input"))
		}
		d.reply.Item(convo.Item{Kind: convo.FunctionCall, Call: call})
	}
}

// update takes in later counts, which are cumulative but may be left out.
func (u *usage) update(later usage) {
	u.Input = max(u.Input, later.Input)
	u.CacheRead = max(u.CacheRead, later.CacheRead)
	u.CacheWrite = max(u.CacheWrite, later.CacheWrite)
	u.Output = max(u.Output, later.Output)
	u.Details.Thinking = max(u.Details.Thinking, later.Details.Thinking)
}

func (d *Decoder) conclude() {
	stop := convo.StopDone
	switch d.stop {
	case "max_tokens", "model_context_window_exceeded":
		stop = convo.StopMaxTokens
	case "refusal":
		stop = convo.StopFiltered
	}
	u := &d.usage
	d.reply.Finish(stop, convo.Usage{
		Input: u.Input + u.CacheRead + u.CacheWrite, Cached: u.CacheRead, CacheWrite: u.CacheWrite,
		Output: u.Output, Reasoning: u.Details.Thinking,
	})
}
