package responses

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
)

// sealed adds what the item's provider signed, in a form that only it will get back.
func (b buffer) sealed(it *convo.Item) buffer {
	return buffer(door.AppendSeal(b.raw(`,"encrypted_content":"`), it)).raw(`"`)
}

// unseal restores what [buffer.sealed] added to an item of the given kind, and
// reports whether v is a seal.
func unseal(v value, kind convo.Kind, it *convo.Item) bool {
	word := v.text()
	if !door.IsSeal(word) {
		return false
	}
	signed, err := door.OpenSeal(word)
	if err != nil || signed.Kind != kind {
		v.refuse("%v", door.ErrAltered)
	}
	it.Raw, it.Origin = signed.Raw, signed.Origin
	return true
}

// isSignedCall is true of Gemini's calls, which carry the signature of the reasoning before them.
func isSignedCall(it *convo.Item) bool {
	return it.Call != nil && it.Raw != nil && it.Origin.Dialect == convo.Chat
}

func readReasoningItem(o object) convo.Item {
	it := convo.Item{Kind: convo.Reasoning}
	for _, name := range []string{"summary", "content"} {
		if it.Parts != nil {
			break
		}
		for element := range o.get(name).elements() {
			it.Parts = append(it.Parts, convo.Part{Kind: convo.Text, Text: element.object().get("text").text()})
		}
	}
	encrypted := o.get("encrypted_content")
	if !unseal(encrypted, convo.Reasoning, &it) && encrypted.text() != "" {
		// It comes from a provider that the client spoke to directly.
		raw := buffer(`{"type":"reasoning"`)
		if id := o.get("id").text(); id != "" {
			raw = raw.raw(`,"id":`).text(id)
		}
		raw = raw.raw(`,"summary":`).summary(it.Text()).raw(`,"encrypted_content":`).json(encrypted.raw).raw(`}`)
		it.Raw, it.Origin = jsontext.Value(raw), convo.Origin{Dialect: convo.Responses}
	}
	return it
}
