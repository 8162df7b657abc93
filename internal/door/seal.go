package door

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const sealPrefix = "tamis1."

// ErrAltered is the refusal of a seal that does not open.
var ErrAltered = errors.New("has been altered; send it back as it came, or leave it out")

// seal carries a provider's signed bytes, and whose they are, through a client
// as encrypted_content. It needs no key, so any replica can open it: it hides
// nothing from the caller, and what comes out is checked like any other input.
type seal struct {
	Origin convo.Origin   `json:"origin"`
	Opaque bool           `json:"opaque,omitzero"` // a provider's own step
	Call   string         `json:"call,omitzero"`   // the id of a signed call
	Raw    jsontext.Value `json:"raw"`
}

// AppendSeal appends the item's Raw and Origin as one URL-safe word.
func AppendSeal(b []byte, it *convo.Item) []byte {
	s := seal{Origin: it.Origin, Opaque: it.Kind == convo.Opaque, Raw: it.Raw}
	if it.Call != nil {
		s.Call = it.Call.ID
	}
	return base64.RawURLEncoding.AppendEncode(append(b, sealPrefix...), rawjson.Of(s))
}

// IsSeal tells the gateway's encrypted_content from a provider's own.
func IsSeal(word string) bool { return strings.HasPrefix(word, sealPrefix) }

// OpenSeal returns a Reasoning or Opaque item, or a FunctionCall that has only
// its id. Its error is [ErrAltered].
func OpenSeal(word string) (convo.Item, error) {
	var s seal
	contents, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(word, sealPrefix))
	if err != nil || rawjson.CheckDepth(contents) != nil || json.Unmarshal(contents, &s, jsontext.AllowInvalidUTF8(true)) != nil || !s.harmless() {
		return convo.Item{}, ErrAltered
	}
	it := convo.Item{Kind: convo.Reasoning, Raw: s.Raw, Origin: s.Origin}
	if s.Opaque {
		it.Kind = convo.Opaque
	} else if s.Call != "" {
		it.Kind, it.Call = convo.FunctionCall, &convo.Call{ID: s.Call}
	}
	return it, nil
}

func (s *seal) harmless() bool {
	if s.Origin.Dialect != convo.Responses {
		return !BringsTools(s.Raw)
	}
	// A Responses provider would take any item at all for input.
	members, _ := rawjson.ParseObject(s.Raw, rawjson.Lenient)
	if s.Opaque {
		return IsHostedRecord(members.Text("type"), s.Raw)
	}
	return members.Text("type") == "reasoning" && !BringsTools(s.Raw)
}

// IsHostedRecord reports whether a Responses item of the given type only records
// a hosted tool's call. No backend takes a separate output, so that is not one.
func IsHostedRecord(kind string, raw jsontext.Value) bool {
	return strings.HasSuffix(kind, "_call") && !strings.HasPrefix(kind, "mcp") && !BringsTools(raw)
}

// BringsTools reports whether JSON that a provider would get as it stands
// declares, at any depth, an MCP server or a list of tools.
func BringsTools(raw jsontext.Value) bool {
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw), rawjson.Lenient)
	var name string
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		word := strings.ToLower(token.String())
		if parent, read := dec.StackIndex(dec.StackDepth()); parent == '{' && read%2 == 1 {
			name = word
		} else if name == "type" && word == "mcp" {
			return true
		}
		if slices.Contains([]string{"tools", "mcp_servers", "server_url", "connector_id", "tunnel_id"}, name) {
			return true
		}
	}
	return false
}
