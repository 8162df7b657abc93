package responses

import (
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const sealPrefix = "tamis1."

// seal carries a provider's signed bytes, and whose they are, through a client
// as encrypted_content. It needs no key, so any replica can open it: it hides
// nothing from the caller, and what comes out is checked like any other input.
type seal struct {
	Origin convo.Origin   `json:"origin"`
	Raw    jsontext.Value `json:"raw"`
}

func (b buffer) sealed(it *convo.Item) buffer {
	contents := rawjson.Of(seal{it.Origin, it.Raw})
	return buffer(base64.RawURLEncoding.AppendEncode(b.raw(`"`+sealPrefix), contents)).raw(`"`)
}

func openSeal(encoded string) (s seal, ok bool) {
	contents, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || rawjson.CheckDepth(contents) != nil || json.Unmarshal(contents, &s, jsontext.AllowInvalidUTF8(true)) != nil {
		return s, false
	}
	members, _ := rawjson.ParseObject(s.Raw, rawjson.Lenient)
	// A Responses provider would take any item at all for input.
	return s, !bringsTools(s.Raw) && (s.Origin.Dialect != convo.Responses || members.Text("type") == "reasoning")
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
	switch encoded, ours := strings.CutPrefix(encrypted.text(), sealPrefix); {
	case ours:
		s, ok := openSeal(encoded)
		if !ok {
			encrypted.refuse("has been altered; send it back as it came, or leave the item out")
		}
		it.Raw, it.Origin = s.Raw, s.Origin
	case encoded != "": // from a provider that the client spoke to directly
		raw := buffer(`{"type":"reasoning"`)
		if id := o.get("id").text(); id != "" {
			raw = raw.raw(`,"id":`).text(id)
		}
		raw = raw.raw(`,"summary":`).summary(it.Text()).raw(`,"encrypted_content":`).json(encrypted.raw).raw(`}`)
		it.Raw, it.Origin = jsontext.Value(raw), convo.Origin{Dialect: convo.Responses}
	}
	return it
}
