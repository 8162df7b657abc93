package dialect

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Runs splits items into the model's turns and what lies between them, and says
// of each run whether it is the model's.
func Runs(items []convo.Item) iter.Seq2[[]convo.Item, bool] {
	return func(yield func([]convo.Item, bool) bool) {
		for rest := items; len(rest) > 0; {
			model, n := fromModel(&rest[0]), 1
			for n < len(rest) && fromModel(&rest[n]) == model {
				n++
			}
			if !yield(rest[:n], model) {
				return
			}
			rest = rest[n:]
		}
	}
}

func fromModel(item *convo.Item) bool {
	if item.Kind == convo.Message {
		return item.Role == convo.Assistant
	}
	return item.Kind != convo.FunctionResult
}

// Concluded returns a turn without the reasoning that nothing follows, which a
// turn that was cut short leaves and which providers refuse.
func Concluded(turn []convo.Item) []convo.Item {
	for len(turn) > 0 && turn[len(turn)-1].Kind == convo.Reasoning {
		turn = turn[:len(turn)-1]
	}
	return turn
}

// IsSystem reports whether item is a system or developer message.
func IsSystem(item *convo.Item) bool {
	return item.Kind == convo.Message && (item.Role == convo.System || item.Role == convo.Developer)
}

// SystemPrompt joins the instructions and every system message, wherever it
// stands, since Messages and many chat templates take only one, at the start.
func SystemPrompt(req *convo.Request) string {
	var texts []string
	if req.Instructions != "" {
		texts = append(texts, req.Instructions)
	}
	for i := range req.Items {
		if item := &req.Items[i]; IsSystem(item) {
			if s := JoinText(item.Parts); s != "" {
				texts = append(texts, s)
			}
		}
	}
	return strings.Join(texts, "\n\n")
}

// JoinText returns the words of parts, one part a line.
func JoinText(parts []convo.Part) string {
	if len(parts) == 1 {
		return parts[0].Text
	}
	var texts []string
	for _, p := range parts {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Arguments returns a past call's arguments as a JSON object, since some
// providers parse them and fail the request otherwise. Text that is no object is
// wrapped in one, so that the model can still see its mistake.
func Arguments(written string) string {
	switch v := jsontext.Value(strings.TrimSpace(written)); {
	case len(v) == 0 || string(v) == "null":
		return "{}"
	case v.Kind() == '{' && v.IsValid():
		return written
	default:
		return `{"invalid_arguments":` + string(rawjson.Quote(written)) + "}"
	}
}

// Replayed returns the members of an item's Raw, or nil if it is not safe to
// look at. A caller may have forged it, so it must not hold two members that a
// provider could take for the same one.
func Replayed(raw jsontext.Value) rawjson.Object {
	if len(raw) == 0 {
		return nil
	}
	object, err := rawjson.ParseObject(raw)
	if err != nil {
		return nil
	}
	for _, m := range object {
		if m.Name != strings.ToLower(m.Name) {
			return nil
		}
	}
	return object
}
