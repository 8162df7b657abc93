// Package upstream is the gateway's MCP client. It speaks every revision over
// Streamable HTTP, HTTP+SSE and stdio, and keeps params and results as bytes.
//
// A [Pool] hands out one [Server] for each endpoint and credential. A Server
// connects on demand and outlives its sessions, each of which is one handshake
// over one transport. A request that may have been sent is never sent again.
package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// Endpoint says how to reach a server: by URL, or else by Command.
type Endpoint struct {
	Label     string // for logs
	Partition string // keeps profiles out of each other's sessions

	URL       *url.URL
	Transport string // "http" or "sse"; "" tries both
	Header    http.Header
	Guarded   bool // reach public addresses only

	// Token, if set, returns the OAuth bearer token, or "" to go without.
	// After a 401 it is called again with the token that was rejected.
	Token func(ctx context.Context, rejected string) (string, error)
	// TokenID tells one source of tokens from another.
	TokenID string
	// Advise, if set, returns the remedy for a 401 or 403 that stands, or "".
	Advise func(*http.Response) string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string
}

// Key is a digest of all that tells two connections apart.
type Key [sha256.Size]byte

// Key returns the same key for endpoints that may share a session. Label plays no part.
func (e Endpoint) Key() Key {
	data := make([]byte, 0, 512)
	add := func(fields ...string) {
		data = binary.AppendUvarint(data, uint64(len(fields)))
		for _, field := range fields {
			data = append(binary.AppendUvarint(data, uint64(len(field))), field...)
		}
	}
	add(e.Partition, e.Transport, strconv.FormatBool(e.Guarded), strconv.FormatBool(e.Token != nil), e.TokenID, e.Command, e.Dir)
	add(e.Args...)
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		add("env", name, e.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(e.Header)) {
		add("header", http.CanonicalHeaderKey(name))
		add(e.Header[name]...)
	}
	if e.URL != nil {
		add("url", e.URL.String())
	}
	return sha256.Sum256(data)
}
