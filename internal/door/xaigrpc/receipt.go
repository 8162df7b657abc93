package xaigrpc

import (
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const receiptPrefix = "tamis1.call."

// receipt is the encrypted_content of an MCP call's output: what a replay needs,
// and the fields beside it do not say. Like a seal, it hides nothing from the caller.
type receipt struct {
	Server string  `json:"server,omitzero"` // of a call that is shown without its label
	Output *string `json:"output,omitzero"`
}

func (r receipt) encode() string {
	if r == (receipt{}) {
		return ""
	}
	return receiptPrefix + base64.RawURLEncoding.EncodeToString(rawjson.Of(r))
}

// decodeReceipt returns the zero receipt for content that is not the gateway's.
func decodeReceipt(content string) (r receipt, err error) {
	encoded, ours := strings.CutPrefix(content, receiptPrefix)
	if !ours {
		return r, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(raw, &r) != nil {
		return r, door.ErrAltered
	}
	return r, nil
}
