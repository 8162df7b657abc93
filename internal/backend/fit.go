package backend

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/schema"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// fit returns a copy of req that holds only what the provider takes, so that a
// codec has merely to write it down.
func (b *Backend) fit(req *convo.Request) *convo.Request {
	out := *req
	out.Model = cmp.Or(b.model, req.Model)
	for _, s := range b.dropped {
		s.clear(&out.Settings)
	}
	b.fitChoice(&out)
	out.Functions = b.fitFunctions(out.Functions)
	out.Items = b.fitItems(out.Items)
	if f := out.Format; b.quirks.ClosedAnswers && f != nil && f.Schema != nil {
		out.Format = &convo.Format{Name: f.Name, Description: f.Description, Strict: f.Strict, Schema: schema.Close(f.Schema)}
	}
	return &out
}

// fitChoice withholds the tools that the choice rules out, unless the provider
// can be trusted with them, which keeps its prompt cache. Whatever serves Chat
// Completions may ignore tool_choice without a word.
func (b *Backend) fitChoice(req *convo.Request) {
	honoured := b.quirks.ToolChoice
	if honoured == "named" && b.quirks.Dialect != convo.Chat {
		return
	}
	if req.Choice.Mode == convo.None {
		req.Functions, req.Hosted = nil, nil
	} else if i := slices.IndexFunc(req.Functions, func(f convo.Function) bool { return f.Name == req.Choice.Function }); i >= 0 {
		req.Functions, req.Hosted = req.Functions[i:i+1], nil
	}
	switch honoured {
	case "mode":
		req.Choice.Function = ""
	case "ignored":
		req.Choice = convo.Choice{}
	}
}

func (b *Backend) fitFunctions(functions []convo.Function) []convo.Function {
	functions = slices.Clone(functions)
	lax := false
	for i := range functions {
		f := &functions[i]
		if f.FromServer || rawjson.Absent(f.Parameters) {
			f.Parameters = b.schemas.Rewrite(f.Parameters)
		}
		if f.FromServer && b.quirks.StrictByDefault { // it would make every argument required
			f.Strict = &lax
		}
	}
	return functions
}

func (b *Backend) fitItems(items []convo.Item) []convo.Item {
	out := make([]convo.Item, 0, len(items))
	ids := callIDs{backend: b, room: len(items) / 2}
	for _, item := range items {
		own := item.Origin.Dialect == b.origin.Dialect && (item.Origin.Provider == "" || item.Origin.Provider == b.origin.Provider)
		switch item.Kind {
		case convo.Reasoning:
			if !b.quirks.ReplayReasoning || !own && isSealed(&item) {
				continue
			}
		case convo.Opaque:
			if !own {
				continue
			}
		case convo.FunctionCall:
			item.Call = ids.call(item.Call)
		case convo.FunctionResult:
			item.Call = ids.result(item.Call)
		default:
		}
		if !own {
			item.Raw = nil
		}
		if dialect.HasMedia(item.Parts) {
			item.Parts = b.fitMedia(&item)
		}
		out = append(out, item)
	}
	return out
}

// isSealed reports whether reasoning belongs to some provider, as opposed to
// being plain text that a caller sent back.
func isSealed(reasoning *convo.Item) bool {
	return reasoning.Origin.Provider != "" || reasoning.Raw != nil && reasoning.Origin.Dialect != convo.Responses ||
		!rawjson.Absent(dialect.Replayed(reasoning.Raw).Get("encrypted_content"))
}

// callIDs gives the calls of a history ids that the provider accepts, each once.
// A history may come from a caller or from another provider. It always gets the
// same ids, so that prompt caches hold.
type callIDs struct {
	backend *Backend
	room    int
	taken   map[string]bool
	waiting []*convo.Call // the calls whose results are to come, in order
}

func (c *callIDs) call(call *convo.Call) *convo.Call {
	if c.taken == nil {
		c.taken = make(map[string]bool, c.room)
	}
	id, name := call.ID, plainName(call.Name)
	for salt := len(c.taken); c.taken[id] || !c.accepts(id); salt++ {
		sum := sha256.Sum256([]byte(strconv.Itoa(salt) + call.ID))
		digits := hex.EncodeToString(sum[:])
		id = "call_" + digits[:24]
		if n := c.backend.quirks.CallIDLength; n > 0 {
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

func (c *callIDs) result(result *convo.Call) *convo.Call {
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

func (c *callIDs) accepts(id string) bool {
	switch q := &c.backend.quirks; {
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
