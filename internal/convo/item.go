// Package convo is the one shape of a conversation. Doors translate requests
// into it, backends translate it for a provider, and the loop knows nothing else.
//
// The JSON form of [Response] and [Item] is what the store keeps: members may be
// added, but not renamed or given another meaning.
package convo

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind says which fields of an [Item] are in use.
type Kind string

// Backends read and write only these kinds.
const (
	Message        Kind = "message"         // Role and Parts
	Reasoning      Kind = "reasoning"       // Parts hold the readable text, Raw anything signed
	FunctionCall   Kind = "function_call"   // Call: ID, Name and Arguments
	FunctionResult Kind = "function_result" // Parts, and Call: ID, Name and Status
	Opaque         Kind = "opaque"          // Raw: a provider's own step, such as a web search
)

// These kinds pass between doors and the loop, which translates or drops them.
const (
	ServerCall     Kind = "server_call"     // Call: an MCP tool call together with its outcome
	ApprovalAnswer Kind = "approval_answer" // Answer
	ToolListing    Kind = "tool_listing"    // Listing
)

// Role is who speaks in a [Message].
type Role string

// The roles.
const (
	System    Role = "system"
	Developer Role = "developer"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Item is one step of a conversation.
type Item struct {
	Kind Kind `json:"kind"`
	// ID is set by the loop, in letters and digits; doors add their own prefix.
	ID string `json:"id,omitzero"`
	// Turn numbers the model turn of its response that an output item belongs
	// to, from 1. It is 0 for what precedes the first.
	Turn int `json:"turn,omitzero"`

	Role    Role     `json:"role,omitzero"`
	Parts   []Part   `json:"parts,omitzero"`
	Call    *Call    `json:"call,omitzero"`
	Answer  *Answer  `json:"answer,omitzero"`
	Listing *Listing `json:"listing,omitzero"`

	// Raw is the item as its provider wrote it, where that holds more than the
	// fields above: a signature, encrypted reasoning, next year's members. Only
	// a backend that matches Origin replays it.
	Raw    jsontext.Value `json:"raw,omitzero"`
	Origin Origin         `json:"origin,omitzero"`
}

// Text returns the item's text parts, joined.
func (it Item) Text() string { return it.join(Text) }

// Refusal returns the words in which a model declined to answer, if it did.
func (it Item) Refusal() string { return it.join(Refusal) }

func (it Item) join(kind PartKind) string {
	if len(it.Parts) == 1 && it.Parts[0].Kind == kind {
		return it.Parts[0].Text
	}
	var joined strings.Builder
	for _, p := range it.Parts {
		if p.Kind == kind {
			joined.WriteString(p.Text)
		}
	}
	return joined.String()
}

// Size is about the length of the item as JSON.
func (it *Item) Size() int {
	const framing = 96
	size := framing + len(it.Raw)
	for i := range it.Parts {
		size += len(it.Parts[i].Text) + len(it.Parts[i].URL) + len(it.Parts[i].Annotations)
	}
	if c := it.Call; c != nil {
		size += len(c.ID) + len(c.Name) + len(c.Arguments) + len(c.Result) + len(c.Error)
	}
	return size
}

// Size returns the sum of the items' sizes.
func Size(items []Item) (size int) {
	for i := range items {
		size += items[i].Size()
	}
	return size
}

// Say returns a message of plain text.
func Say(role Role, text string) Item {
	return Item{Kind: Message, Role: role, Parts: []Part{{Kind: Text, Text: text}}}
}

// Dialect names a model API.
type Dialect string

// The dialects that backends speak.
const (
	Responses Dialect = "responses"
	Chat      Dialect = "chat"
	Messages  Dialect = "messages"
)

// Origin says who wrote an item's Raw. Provider is empty if a caller supplied it.
type Origin struct {
	Dialect  Dialect `json:"dialect"`
	Provider string  `json:"provider,omitzero"`
}

// PartKind is the medium of a [Part].
type PartKind string

// The kinds of part.
const (
	Text    PartKind = "text"
	Refusal PartKind = "refusal"
	Image   PartKind = "image"
	File    PartKind = "file"
)

// Part is a piece of a message or of a result.
type Part struct {
	Kind PartKind `json:"kind"`
	Text string   `json:"text,omitzero"`
	// URL locates an Image or File; inline content is a base64 data: URL.
	URL      string `json:"url,omitzero"`
	Detail   string `json:"detail,omitzero"` // of an Image: low, high or auto
	Filename string `json:"filename,omitzero"`
	// Annotations are a provider's citations for Text, as a Responses array.
	Annotations jsontext.Value `json:"annotations,omitzero"`
}

// IsMediaURL reports whether url may be that of a [Part]. A file: URL may not,
// since a local model server would read it from its own disk.
func IsMediaURL(url string) bool {
	scheme, rest, _ := strings.Cut(url, ":")
	return scheme == "data" || strings.HasPrefix(rest, "//") && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

// Status is how far a [Call] got.
type Status string

// The states of a call.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Asked     Status = "asked" // not run: it waits for an [Answer]
)

// Call is a model's use of a tool.
type Call struct {
	ID        string `json:"id"` // pairs the call with its result
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitzero"` // JSON, if the model got it right
	Status    Status `json:"status,omitzero"`

	// The rest is for a ServerCall, whose Name is the server's own name for the tool.

	Server   string `json:"server,omitzero"`   // the label
	Function string `json:"function,omitzero"` // the name that the model used, if known
	// Result is the server's result, untouched. A replayed call that kept only
	// its text has the item's Parts instead.
	Result jsontext.Value `json:"result,omitzero"`
	// Error says why the call Failed. Code is the JSON-RPC code, if it was one.
	Error string `json:"error,omitzero"`
	Code  int    `json:"code,omitzero"`
	// Approval is the id under which the call is Asked, or was approved.
	Approval string `json:"approval,omitzero"`
}

// Answer settles an Asked call.
type Answer struct {
	Approval string `json:"approval"`
	Approve  bool   `json:"approve"`
	Reason   string `json:"reason,omitzero"`
}

// Listing is the tools of one server that the model may use.
type Listing struct {
	Server string           `json:"server"`
	Tools  []jsontext.Value `json:"tools"` // MCP definitions
}
