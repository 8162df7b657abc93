package responses

import (
	"cmp"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	responsePrefix = "resp_"
	approvalPrefix = "mcpr_"
)

// bareID returns an id as the loop knows it. It is empty only if id is.
func bareID(id, prefix string) string { return cmp.Or(strings.TrimPrefix(id, prefix), id) }

// itemID holds the id of the item's response, so that an item_reference can be
// resolved without an index of items. It fits the 64 characters that OpenAI allows.
func itemID(responseID string, it *convo.Item) string {
	var prefix string
	switch it.Kind {
	case convo.Message:
		prefix = "msg_"
	case convo.Opaque:
		prefix = "tc_"
	case convo.Reasoning:
		prefix = "rs_"
	case convo.FunctionCall:
		prefix = "fc_"
	case convo.FunctionResult:
		prefix = "fco_"
	case convo.ToolListing:
		prefix = "mcpl_"
	case convo.ApprovalAnswer:
		prefix = "mcpa_"
	case convo.ServerCall:
		if it.Call.Status == convo.Asked {
			return approvalPrefix + it.Call.Approval
		}
		prefix = "mcp_"
	}
	return prefix + responseID + "_" + text.Prefix(it.ID, 16)
}

// responseOf returns the response that [itemID] put in id, or "".
func responseOf(id string) string {
	if approval, ok := strings.CutPrefix(id, approvalPrefix); ok {
		return loop.AskedIn(approval)
	}
	if parts := strings.SplitN(id, "_", 4); len(parts) == 3 {
		return parts[1]
	}
	return ""
}
