package loop

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/text"
)

const responseIDBytes = 20

// newResponseID begins with the time, so that the store's index grows at its end.
func newResponseID() string {
	var id [responseIDBytes]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	rand.Read(id[6:])
	return hex.EncodeToString(id[:])
}

// AskedIn returns the id of the response that asked for an approval.
func AskedIn(approval string) string { return text.Prefix(approval, hex.EncodedLen(responseIDBytes)) }

// newID is short enough to serve, with a prefix, as a call id on every provider.
func newID() string {
	var id [12]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// identified returns a copy of items in which each has an ID.
func identified(items []convo.Item) []convo.Item {
	items = slices.Clone(items)
	for i := range items {
		if items[i].ID == "" {
			items[i].ID = newID()
		}
	}
	return items
}
