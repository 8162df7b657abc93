package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// adapt returns a server's complete result in the client's era. Only members at
// the top change; between two legacy parties, the bytes are not even copied.
func (d *Door) adapt(r *request, result gate.Result) jsontext.Value {
	members := result.Members
	switch {
	case r.modern && r.method == "resources/read":
		return d.modernResult(private(members))
	case r.modern:
		return d.modernResult(members)
	}
	meta := rawjson.Split(members.Get("_meta"))
	if members.Get("resultType") == nil && meta.Get(mcpwire.MetaServerInfo) == nil {
		return result.Raw
	}
	members = members.Without("resultType", "ttlMs", "cacheScope")
	if meta = meta.Without(mcpwire.MetaServerInfo); len(meta) > 0 {
		return members.With("_meta", meta.Encode()).Encode()
	}
	return members.Without("_meta").Encode()
}

// modernResult adds what every modern result has.
func (d *Door) modernResult(members rawjson.Object) jsontext.Value {
	if members.Get("resultType") == nil {
		members = members.With("resultType", jsontext.Value(`"complete"`))
	}
	meta := rawjson.Split(members.Get("_meta")).With(mcpwire.MetaServerInfo, d.serverInfo)
	return members.With("_meta", meta.Encode()).Encode()
}

// private marks a result as this caller's alone, and as stale at once unless a
// server has said otherwise: a reload can change it at any time.
func private(members rawjson.Object) rawjson.Object {
	if members.Get("ttlMs") == nil {
		members = members.With("ttlMs", jsontext.Value("0"))
	}
	return members.With("cacheScope", jsontext.Value(`"private"`))
}

// toolError is a result that tells the model why its call was not made.
func toolError(message string) gate.Result {
	members := rawjson.Object{
		{Name: "content", Value: rawjson.Of([]map[string]string{{"type": "text", "text": message}})},
		{Name: "isError", Value: jsontext.Value("true")},
	}
	return gate.Result{Raw: members.Encode(), Members: members}
}
