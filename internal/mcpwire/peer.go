package mcpwire

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Peer is the client on whose behalf a request goes upstream. A nil *Peer is
// one that can do nothing. Its functions may be nil, may run concurrently with
// each other, and are never called once the request has returned.
type Peer struct {
	// Client tells one client from another, where the door can. Requests
	// with the same Client, unless it is "", may get each other's messages.
	Client string

	Capabilities jsontext.Value // the elicitation, sampling and roots members that it declared
	Progress     bool           // whether it wants progress
	LogLevel     string         // the least severe log messages that it wants; "" for none
	Trace        rawjson.Object // the trace context in its _meta

	// Notify takes progress and log messages about the request. The
	// progressToken in them is the gateway's, for the receiver to replace.
	Notify func(method string, params jsontext.Value)

	// Ask puts a legacy server's request to the client. An *Error is passed
	// on as it is. Ask must return soon after ctx ends.
	Ask func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error)
}
