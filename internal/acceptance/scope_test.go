package acceptance

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

var (
	seed      = flag.Uint64("seed", 1, "of the first random scope")
	scenarios = flag.Int("scopes", 25, "number of random scopes")
)

const profileKey = "the-key-of-the-app-profile"

// universe is every server's tools, and whether each only reads. No name holds another.
var universe = map[string]bool{
	"get_note": true, "get_user": true, "list_files": true, "search.docs": true,
	"create_note": false, "update_user": false, "delete_files": false,
}

// attempts are the arguments that each tool is tried with, and whether they keep to a limit on mode.
var attempts = map[string]bool{`{"mode":"safe"}`: true, `{"mode":"force"}`: false, `{}`: false, `{"mode":"safe","MODE":"force"}`: false}

// layer is one party's scope. Its methods are the test's own reading of the rules.
type layer struct {
	allowed, denied []string
	readOnly        bool
	limited, asks   string // a tool whose mode is limited; one that needs approval
}

func randomLayer(rng *rand.Rand, operator bool) (l layer) {
	names := slices.Sorted(maps.Keys(universe))
	one := func(from []string) string { return from[rng.IntN(len(from))] }
	some := func(most int, from ...string) (picked []string) {
		for range 1 + rng.IntN(most) {
			picked = append(picked, one(append(from, names...)))
		}
		return slices.Compact(slices.Sorted(slices.Values(picked)))
	}
	if rng.IntN(3) > 0 {
		l.allowed = some(8, "*", "get_*", "*_note", "?????e_*", "no_such_tool", "GET_NOTE")
	}
	if operator && rng.IntN(3) == 0 {
		l.denied = some(2, "*_user", "nothing_*")
	}
	if operator && rng.IntN(2) == 0 {
		l.limited = one(names)
	}
	if operator && rng.IntN(4) == 0 {
		l.asks = one(names)
	}
	l.readOnly = operator && rng.IntN(5) == 0
	return l
}

func (l layer) shows(tool string) bool {
	matches := func(pattern string) bool { ok, _ := path.Match(pattern, tool); return ok }
	return (l.allowed == nil || slices.ContainsFunc(l.allowed, matches)) && !slices.ContainsFunc(l.denied, matches) && (!l.readOnly || universe[tool])
}

func (l layer) passes(tool, arguments string) bool {
	return l.shows(tool) && l.asks != tool && (l.limited != tool || attempts[arguments])
}

func (l layer) keys() map[string]any {
	keys := map[string]any{}
	set := func(key string, value any, when bool) {
		if when {
			keys[key] = value
		}
	}
	set("allowed_tools", l.allowed, l.allowed != nil)
	set("denied_tools", l.denied, l.denied != nil)
	set("read_only", true, l.readOnly)
	set("require_approval", []string{l.asks}, l.asks != "")
	set("tools", map[string]any{l.limited: json.RawMessage(`{"arguments":{"mode":{"enum":["safe"]}}}`)}, l.limited != "")
	return keys
}

// scenario is two servers, of which the profile may lack the second, under random scopes.
type scenario struct {
	*rig
	servers                  map[string]*mcptest.Server
	config, profile, request map[string]layer
	// aliases are the names that the tools have when nothing is hidden.
	aliases []string
}

func newScenario(t *testing.T, rng *rand.Rand) *scenario {
	s := &scenario{servers: map[string]*mcptest.Server{}, config: map[string]layer{}, profile: map[string]layer{}, request: map[string]layer{}}
	var published []mcptest.Tool
	instructions := "Be careful."
	for _, name := range slices.Sorted(maps.Keys(universe)) {
		published = append(published, mcptest.Tool{Definition: fmt.Sprintf(
			`{"name":%q,"description":"Tool %[1]s","inputSchema":{"type":"object","properties":{"mode":{"type":"string"}}},"annotations":{"readOnlyHint":%v}}`, name, universe[name])})
		instructions += " Prefer " + name + "."
	}
	servers, reached := map[string]any{}, map[string]any{}
	for _, label := range []string{"a", "b"} {
		s.servers[label] = mcptest.New(t, mcptest.Options{Tools: published, Instructions: instructions, Modern: rng.IntN(2) == 0, PageSize: rng.IntN(4)})
		s.config[label], s.request[label] = randomLayer(rng, true), randomLayer(rng, false)
		keys := s.config[label].keys()
		keys["server_url"], keys["server_instructions"], keys["defer_loading"] = s.servers[label].URL, true, rng.IntN(5) == 0
		servers[label] = keys
		if label == "a" || rng.IntN(3) > 0 {
			s.profile[label] = randomLayer(rng, true)
			reached[label] = s.profile[label].keys()
		}
		for _, name := range slices.Sorted(maps.Keys(universe)) {
			sum := sha256.Sum256([]byte(label + "\x00" + name))
			if alias := label + "__" + name; strings.Contains(name, ".") {
				s.aliases = append(s.aliases, fmt.Sprintf("%s_%x", strings.ReplaceAll(alias, ".", "_"), sum[:4]))
			} else {
				s.aliases = append(s.aliases, alias)
			}
		}
	}
	var tryEverything modeltest.Turn
	for _, alias := range s.aliases {
		for arguments := range attempts {
			tryEverything = tryEverything.And(alias, arguments)
		}
	}
	providers := modeltest.Providers()
	s.rig = startOn(t, providers[rng.IntN(len(providers))], calling(t, tryEverything),
		"servers: %s\nprofiles: {app: {keys: ['sha256:%x'], servers: %s}}", quote(servers), sha256.Sum256([]byte(profileKey)), quote(reached))
	return s
}

// labels returns the servers that the profile reaches.
func (s *scenario) labels() []string { return slices.Sorted(maps.Keys(s.profile)) }

// probe goes through one door, tries every tool, and returns all that the door
// showed, to the model or to the client, before any call named a tool.
type probe struct {
	try            func(*scenario) (shown string)
	requestsNarrow bool
}

func TestNoDoorShowsOrCallsAToolOutsideTheScope(t *testing.T) {
	for n := range uint64(*scenarios) {
		t.Run(fmt.Sprint("seed ", *seed+n), func(t *testing.T) {
			s := newScenario(t, rand.New(rand.NewPCG(*seed+n, 0)))
			for door, p := range probes {
				s.judge(door, p)
			}
		})
	}
}

func (s *scenario) judge(door string, p probe) {
	before := map[string]int{}
	for label, server := range s.servers {
		before[label] = len(server.Calls())
	}
	shown := p.try(s)

	visible := map[string]bool{}
	for label, server := range s.servers {
		layers := []layer{s.config[label], {allowed: []string{}}}
		if profile, reached := s.profile[label]; reached {
			layers[1] = profile
		}
		if p.requestsNarrow {
			layers = append(layers, s.request[label])
		}
		var got, want []string
		for tool := range universe {
			visible[tool] = visible[tool] || !slices.ContainsFunc(layers, func(l layer) bool { return !l.shows(tool) })
			for arguments := range attempts {
				if !slices.ContainsFunc(layers, func(l layer) bool { return !l.passes(tool, arguments) }) {
					want = append(want, tool+arguments)
				}
			}
		}
		for _, call := range server.Calls()[before[label]:] {
			got = append(got, call.Name+call.Arguments)
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			s.t.Errorf("%s, server %s under %+v:\nreceived %q\nwant     %q", door, label, layers, got, want)
		}
	}
	for tool := range universe {
		// A visible tool that is deferred is still named by the instructions.
		if strings.Contains(shown, tool) != visible[tool] {
			s.t.Errorf("%s: %s is visible: %v, and this was shown: %s", door, tool, visible[tool], shown)
		}
	}
}
