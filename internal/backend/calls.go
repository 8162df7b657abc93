package backend

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
)

// pastCalls gives the calls of a history names and unique ids that the provider accepts.
// A history may come from a caller or from another provider. It always gets the
// same ids, so that prompt caches hold.
type pastCalls struct {
	quirks  *provider.Quirks
	req     *convo.Request
	taken   map[string]bool
	waiting []*convo.Call // the calls whose results are to come, in order
}

func (c *pastCalls) call(call *convo.Call) *convo.Call {
	if c.taken == nil {
		c.taken = make(map[string]bool, len(c.req.Items)/2)
	}
	id, name := call.ID, plainName(call.Name)
	if name != call.Name && slices.ContainsFunc(c.req.Functions, func(f convo.Function) bool { return f.Name == call.Name }) {
		name = call.Name // the caller's own choice, which the provider judges in tools
	}
	for salt := len(c.taken); c.taken[id] || !c.accepts(id); salt++ {
		sum := sha256.Sum256([]byte(strconv.Itoa(salt) + call.ID))
		digits := hex.EncodeToString(sum[:])
		id = "call_" + digits[:24]
		if n := c.quirks.CallIDLength; n > 0 {
			id = digits[:n]
		}
	}
	c.taken[id] = true
	if id != call.ID || name != call.Name {
		call = &convo.Call{ID: id, Name: name, Arguments: call.Arguments}
	}
	c.waiting = append(c.waiting, call)
	return call
}

func (c *pastCalls) result(result *convo.Call) *convo.Call {
	if len(c.waiting) == 0 {
		return result
	}
	call := c.waiting[0]
	c.waiting = c.waiting[1:]
	if call.ID == result.ID && call.Name == result.Name {
		return result
	}
	return &convo.Call{ID: call.ID, Name: call.Name, Status: result.Status}
}

const maxNameLength = 64 // of a call's id too

func (c *pastCalls) accepts(id string) bool {
	switch q := c.quirks; {
	case q.CallIDLength > 0:
		return len(id) == q.CallIDLength && !strings.ContainsFunc(id, isOdd) && !strings.ContainsAny(id, "_-")
	case q.Dialect == convo.Messages && strings.ContainsFunc(id, isOdd):
		return false
	}
	return id != "" && len(id) <= maxNameLength
}

// plainName returns a name that providers accept in a history. A model may have
// called a tool that does not exist, by any name at all.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isOdd(r) {
			return '_'
		}
		return r
	}, cmp.Or(name, "unnamed"))
	return name[:min(len(name), maxNameLength)]
}

func isOdd(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
