package responses

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

type response struct {
	Status     string           `json:"status"`
	Output     []jsontext.Value `json:"output"`
	Error      jsontext.Value   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		Total        int `json:"total_tokens"`
		InputDetails struct {
			Cached     int `json:"cached_tokens"`
			CacheWrite int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
		CostTicks int64 `json:"cost_in_usd_ticks"`
	} `json:"usage"`
}

type event struct {
	Type     string         `json:"type"`
	Index    *int           `json:"output_index"`
	ItemID   string         `json:"item_id"`
	Delta    jsontext.Value `json:"delta"`
	Item     jsontext.Value `json:"item"`
	Response jsontext.Value `json:"response"`
	Error    jsontext.Value `json:"error"`
}

// Decoder reads one reply.
type Decoder struct{ queue queue }

// NewDecoder returns a Decoder that reports to reply.
func NewDecoder(reply *dialect.Reply) *Decoder { return &Decoder{queue{reply: reply}} }

// Whole reads a reply that was not streamed.
func (d *Decoder) Whole(body []byte) error { return d.conclude(body, "") }

// Event reads the data of one event, and reports whether it was the last.
func (d *Decoder) Event(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, dialect.ErrCutShort
	}
	var e event
	if err := dialect.Unmarshal(data, &e); err != nil {
		return true, err
	}
	switch e.Type {
	case "response.output_item.added":
		item := parseItem(e.Item)
		d.queue.add(e.Index, item.Text("id"), item.kind())
	case "response.output_text.delta":
		d.queue.delta(e.Index, e.ItemID, convo.Message, rawjson.Unquote(e.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.queue.delta(e.Index, e.ItemID, convo.Reasoning, rawjson.Unquote(e.Delta))
	case "response.output_item.done":
		d.queue.done(e.Index, parseItem(e.Item))
	case "response.completed", "response.incomplete", "response.failed":
		return true, d.conclude(e.Response, e.Type[len("response."):])
	default:
		if e.Type == "error" || !rawjson.Absent(e.Error) {
			return true, dialect.ParseError(data)
		}
	}
	return false, nil
}

// End is called if a stream ends before its last event.
func (d *Decoder) End() error { return dialect.ErrCutShort }

// conclude reads the final response. A stream gives its status in the event's type.
func (d *Decoder) conclude(body []byte, status string) error {
	var r response
	if err := dialect.Unmarshal(body, &r); err != nil {
		return err
	}
	if status == "" && r.Status == "" && r.Output == nil && rawjson.Absent(r.Error) {
		return errors.New("the reply has no output")
	}
	if status == "" || status == "completed" {
		status = r.Status
	}
	stop := convo.StopDone
	switch {
	case status == "failed" || !rawjson.Absent(r.Error):
		return dialect.ParseError(body)
	case status == "incomplete" && r.Incomplete.Reason == "content_filter":
		stop = convo.StopFiltered
	case status == "incomplete":
		stop = convo.StopMaxTokens
	case status != "completed" && status != "":
		return fmt.Errorf("the response was left %s", status)
	}
	d.queue.close(r.Output)
	u := &r.Usage
	d.queue.reply.Finish(stop, dialect.WithReasoning(convo.Usage{
		Input: u.Input, Cached: u.InputDetails.Cached, CacheWrite: u.InputDetails.CacheWrite,
		Output: u.Output, Reasoning: u.OutputDetails.Reasoning, CostTicks: u.CostTicks,
	}, u.Total))
	return nil
}
