package messages

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
)

// messages writes each run as one message. Messages refuses blank text and
// empty content, so neither is written.
func (e encoder) messages(items []convo.Item) {
	for run, fromModel := range dialect.Runs(items) {
		role := "user"
		if fromModel {
			role, run = "assistant", dialect.Concluded(run)
		}
		if !slices.ContainsFunc(run, hasContent) {
			continue
		}
		e.Object("", func() {
			e.Text("role", role)
			e.Array("content", func() {
				for i := range run {
					e.blocks(&run[i])
				}
			})
		})
	}
}

func hasContent(item convo.Item) bool {
	if item.Kind == convo.Message {
		return !dialect.IsSystem(&item) && slices.ContainsFunc(item.Parts, isVisible)
	}
	return item.Call != nil
}

func isVisible(p convo.Part) bool { return dialect.IsMedia(p) || strings.TrimSpace(p.Text) != "" }

func isThought(item *convo.Item) bool {
	if item.Kind != convo.Reasoning {
		return false
	}
	raw := dialect.Replayed(item.Raw)
	return raw.Text("type") == "thinking" || raw.Text("type") == "redacted_thinking"
}

func (e encoder) blocks(item *convo.Item) {
	switch {
	case item.Kind == convo.Message && !dialect.IsSystem(item):
		e.parts(item.Parts)
	case isThought(item):
		e.Raw("", item.Raw)
	case item.Kind == convo.FunctionCall:
		e.Object("", func() {
			e.Text("type", "tool_use")
			e.Text("id", item.Call.ID)
			e.Text("name", item.Call.Name)
			e.Raw("input", []byte(dialect.Arguments(item.Call.Arguments)))
		})
	case item.Kind == convo.FunctionResult:
		e.Object("", func() { e.result(item) })
	}
}

func (e encoder) result(item *convo.Item) {
	failed := item.Call.Status == convo.Failed
	e.Text("type", "tool_result")
	e.Text("tool_use_id", item.Call.ID)
	e.Flag("is_error", failed)
	switch {
	case dialect.HasMedia(item.Parts) && !failed: // an error may hold only text
		e.Array("content", func() { e.parts(item.Parts) })
	case strings.TrimSpace(dialect.JoinText(item.Parts)) != "":
		e.Text("content", dialect.JoinText(item.Parts))
	case failed: // and may not be empty
		e.Text("content", "The call failed.")
	}
}

func (e encoder) parts(parts []convo.Part) {
	for _, p := range parts {
		if !isVisible(p) {
			continue
		}
		e.Object("", func() {
			switch p.Kind {
			case convo.Image:
				e.Text("type", "image")
				e.source(p.URL)
			case convo.File:
				e.Text("type", "document")
				e.source(p.URL)
				e.String("title", p.Filename)
			default:
				e.Text("type", "text")
				e.Text("text", p.Text)
			}
		})
	}
}

func (e encoder) source(url string) {
	e.Object("source", func() {
		if mediaType, data, ok := dialect.Inline(url); ok {
			e.Text("type", "base64")
			e.Text("media_type", mediaType)
			e.Text("data", data)
		} else {
			e.Text("type", "url")
			e.Text("url", url)
		}
	})
}
