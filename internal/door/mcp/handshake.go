package mcp

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// greetingPatience is how long a handshake waits for a server's own
// instructions. Clients give up on the whole connection not much later.
const greetingPatience = 15 * time.Second

func (d *Door) initialize(ctx context.Context, r *request) jsontext.Value {
	return append(rawjson.Object{
		{Name: "protocolVersion", Value: rawjson.Quote(r.agreedRevision())},
		{Name: "serverInfo", Value: d.serverInfo},
	}, r.greeting(ctx)...).Encode()
}

// agreedRevision returns the revision that answers an initialize.
func (r *request) agreedRevision() string {
	if proposed := r.params.Text("protocolVersion"); mcpwire.IsLegacy(proposed) {
		return proposed
	}
	return mcpwire.LatestLegacy
}

func (d *Door) discover(ctx context.Context, r *request) jsontext.Value {
	return d.modernResult(private(r.greeting(ctx).With("supportedVersions", rawjson.Of(mcpwire.Revisions()))))
}

// greeting returns the capabilities and instructions of the mount. It cannot
// fail: a client that is refused while a server is down would not try again.
func (r *request) greeting(ctx context.Context) rawjson.Object {
	ctx, cancel := context.WithTimeout(ctx, greetingPatience)
	defer cancel()
	_ = r.view.Load(ctx) // tools/list will report it

	type options map[string]bool
	offered := map[string]options{"tools": {"listChanged": true}, "logging": {}}
	features := r.view.Features(ctx)
	if features.Prompts {
		offered["prompts"] = options{"listChanged": true}
	}
	if features.Resources {
		offered["resources"] = options{"listChanged": true, "subscribe": features.Subscriptions}
	}
	if features.Completions {
		offered["completions"] = options{}
	}
	greeting := rawjson.Object{{Name: "capabilities", Value: rawjson.Of(offered)}}
	if instructions := r.view.Instructions(); instructions != "" {
		return greeting.With("instructions", rawjson.Quote(instructions))
	}
	return greeting
}
