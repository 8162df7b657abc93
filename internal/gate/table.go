package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Tool is a visible tool under the name by which its view calls it.
type Tool struct {
	Name        string
	Description string
	InputSchema jsontext.Value
	Server      *Server

	tool *policy.Tool
}

func newTool(name string, s *Server, visible *policy.Tool) *Tool {
	return &Tool{name, visible.Description, visible.InputSchema, s, visible}
}

// Definition returns the tool as its server would list it, under the operator's rules.
func (t *Tool) Definition() *policy.Tool { return t.tool }

// isOwn reports whether the gateway itself answers for the tool.
func (t *Tool) isOwn() bool { return t.Server.source == nil }

// NeedsApproval reports whether each call waits for a person.
func (t *Tool) NeedsApproval() bool { return t.tool.Admission.Outcome == policy.Ask }

// Server is one server of a view.
type Server struct {
	Label string
	Tools []*Tool // visible, sorted by their own names
	// Err says why a mounted server could not be listed. It then has no tools.
	Err error

	wanted *Wanted
	source *source
	offer  *offer
}

func (s *Server) granted() []*policy.Tool {
	if s.offer == nil {
		return nil
	}
	return s.offer.grant.Tools
}

func (s *Server) deferred() bool { return len(s.Tools) > 0 && s.offer.grant.Deferred }

// table is the one list of visible tools that listing, search and calling share.
// It is immutable once built.
type table struct {
	naming   naming
	servers  []*Server
	byName   map[string]*Tool
	offered  []*Tool
	deferral *deferral // nil unless a server is deferred

	listing      func() jsontext.Value
	instructions func() string
}

// newTable names the servers' tools. reserved are the caller's own functions.
func newTable(servers []*Server, naming naming, reserved []string) *table {
	count := 0
	for _, s := range servers {
		count += len(s.granted())
	}
	t := &table{naming: naming, servers: servers, byName: make(map[string]*Tool, count)}
	wants := make(map[string]int, len(reserved)+count)
	for _, name := range reserved {
		wants[name]++
	}
	for _, s := range servers {
		s.Tools = slices.Grow(s.Tools, len(s.granted()))
		for _, visible := range s.granted() {
			tool := newTool(naming.spell(s.Label, visible.Name, 0), s, visible)
			s.Tools = append(s.Tools, tool)
			wants[tool.Name]++
		}
	}
	for _, s := range servers {
		for _, tool := range s.Tools {
			// Every party to a collision moves, so that the servers' order does not matter.
			for attempt, taken := 1, wants[tool.Name] > 1; taken; attempt++ {
				tool.Name = naming.spell(s.Label, tool.tool.Name, attempt)
				taken = wants[tool.Name] > 0 || t.byName[tool.Name] != nil
			}
			t.byName[tool.Name] = tool
		}
	}
	t.offer(func(name string) bool { return wants[name] > 0 || t.byName[name] != nil })
	t.listing = sync.OnceValue(t.encodeListing)
	t.instructions = sync.OnceValue(t.clientInstructions)
	return t
}

// offer lists what a model sees: every tool, but two of the gateway's own in place of the deferred ones.
func (t *table) offer(taken func(name string) bool) {
	var deferred []*Server
	for _, s := range t.servers {
		if s.deferred() {
			deferred = append(deferred, s)
		} else {
			t.offered = append(t.offered, s.Tools...)
		}
	}
	if deferred == nil {
		return
	}
	t.deferral = newDeferral(deferred, taken)
	for _, own := range []*Tool{t.deferral.search, t.deferral.call} {
		t.offered, t.byName[own.Name] = append(t.offered, own), own
	}
}

func (t *table) encodeListing() jsontext.Value {
	definitions := make([]jsontext.Value, len(t.offered))
	for i, tool := range t.offered {
		definitions[i] = tool.listed()
	}
	return rawjson.Array(definitions)
}

// listed returns the tool's MCP definition under its name in the view.
func (t *Tool) listed() jsontext.Value {
	members := t.tool.Members().With("name", rawjson.Quote(t.Name)).With("inputSchema", t.InputSchema)
	return members.Encode()
}

// holds reports whether the table was built from these very offers.
func (t *table) holds(servers []*Server) bool {
	return slices.EqualFunc(t.servers, servers, func(a, b *Server) bool {
		return a.Label == b.Label && a.offer == b.offer && (a.Err == nil) == (b.Err == nil)
	})
}

// guess attributes a name that is not in the table, by its spelling alone, so
// that a hidden tool and one that does not exist come out alike.
func (t *table) guess(name string) (*Server, string) {
	if t.naming != ownNames {
		for _, s := range t.servers {
			if rest, ok := strings.CutPrefix(name, t.naming.spell(s.Label, "", 0)); ok {
				return s, rest
			}
		}
	}
	if len(t.servers) == 1 {
		return t.servers[0], name
	}
	return nil, name
}

func (t *table) spell(label, tool string) string {
	if i := slices.IndexFunc(t.servers, func(s *Server) bool { return s.Label == label }); i >= 0 {
		tools := t.servers[i].Tools
		if j, ok := slices.BinarySearchFunc(tools, tool, func(t *Tool, name string) int { return cmp.Compare(t.tool.Name, name) }); ok {
			return tools[j].Name
		}
	}
	if own := t.byName[tool]; own != nil && own.isOwn() && label == OwnLabel {
		return own.Name
	}
	return t.naming.spell(cmp.Or(label, "mcp"), tool, 0)
}

// hint helps a model past a name that is not in the table, going by visible tools
// alone. Descriptions name tools as their server does, so models drop the prefix.
func (t *table) hint(name string) string {
	for _, s := range t.servers {
		if s.offer != nil && t.naming != ownNames && s.offer.grant.Lookup(name) != nil {
			return fmt.Sprintf("; did you mean %q?", t.spell(s.Label, name))
		}
	}
	if t.deferral != nil {
		return "; find tools with " + t.deferral.search.Name
	}
	return ""
}

// hidden finds the published tool that a name was aimed at, for the audit log only.
func (t *table) hidden(name string) (*Server, string) {
	s, tool := t.guess(name)
	if s != nil && s.offer != nil && s.offer.grant.Catalog.Lookup(tool) != nil {
		return s, tool
	}
	for _, other := range t.servers {
		if other.offer == nil {
			continue
		}
		for _, published := range other.offer.grant.Catalog.Tools {
			if name == published.Name || name == t.naming.spell(other.Label, published.Name, 0) {
				return other, published.Name
			}
		}
	}
	return s, tool
}
