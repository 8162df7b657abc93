//go:build faults

package faults

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

var soakTime = flag.Duration("soak", 0, "how long TestSoak runs; at least 6m, since the caches must fill first")

const (
	soakRounds    = 6 // a second, of every kind of work
	reloadEvery   = 20
	restartEvery  = 25 // seconds
	windowSeconds = 30 // of samples, whose median counts
)

// gauges are what must stay flat. The lowest window may rise from the second third
// of the run to the last by a twentieth and the slack. A leak lifts that floor; a
// burst that passes does not.
var gauges = []struct {
	name  string
	slack float64
}{
	{"process_resident_memory_bytes", 4 << 20},
	{"go_memstats_next_gc_bytes", 1 << 20}, // twice what was live at the last collection
	{"go_goroutines", 10},
	{"process_open_fds", 10},
}

func TestSoak(t *testing.T) {
	if *soakTime == 0 {
		t.Skip("interop/faults/soak runs it")
	}
	tools := []mcptest.Tool{{Name: "get"}, {Name: "pay"}, {Name: "erase"}, {Name: "stall", Handler: func(c *mcptest.Call) (string, error) {
		c.Progress(1, 2)
		return mcptest.Hang(c)
	}}}
	crm := mcptest.New(t, mcptest.Options{Tools: tools, SSE: true})
	tenants := mcptest.New(t, mcptest.Options{Tools: tools})
	flaky := mcptest.New(t, mcptest.Options{Tools: tools, Modern: true})
	model := obedient(t)
	yaml := func(edition int) string {
		return modelYAML(model.URL) + fmt.Sprintf(`allow_urls: [%q]
servers:
  crm: {server_url: %q, allowed_tools: [get, pay, stall], require_approval: [pay], server_description: Edition %d.}
  flaky: {server_url: %q, allowed_tools: [get]}`, tenants.Origin, crm.URL, edition, flaky.URL)
	}
	g := serve(t, "%s", yaml(0))
	work := soakWork(g.client, g.dial(t), tenants.URL)

	var running sync.WaitGroup
	var done, failed atomic.Int64
	var pages []string
	ticks := time.Tick(time.Second / soakRounds)
	for round, end := 0, time.Now().Add(*soakTime); time.Now().Before(end); round++ {
		<-ticks
		for name, do := range work {
			running.Go(func() {
				if done.Add(1); !do(fmt.Sprint(round)) && failed.Add(1) < 10 {
					t.Errorf("%s failed in round %d", name, round)
				}
			})
		}
		if round%soakRounds == 0 {
			pages = append(pages, g.get("/metrics").body)
		}
		if round%(reloadEvery*soakRounds) == 0 {
			g.configure(t, yaml(round))
			g.signal(syscall.SIGHUP)
		}
		if round%(restartEvery*soakRounds) == 0 {
			flaky.Restart()
		}
	}
	running.Wait()

	eventually(t, "no request is left in progress", func() bool { return metric(t, g.get("/metrics").body, "tamis_requests_in_flight") <= 1 })
	t.Logf("%d pieces of work, %d failed; %d reloads; %.0f s of CPU", done.Load(), failed.Load(),
		strings.Count(g.log(), "config reloaded"), metric(t, pages[len(pages)-1], "process_cpu_seconds_total"))
	for _, gauge := range gauges {
		var levels []float64
		for window := range slices.Chunk(pages, windowSeconds) {
			levels = append(levels, median(t, window, gauge.name))
		}
		third := len(levels) / 3
		before, after := slices.Min(levels[third:len(levels)-third]), slices.Min(levels[len(levels)-third:])
		if t.Logf("%s: %.0f, then %.0f; in all %.0f", gauge.name, before, after, levels); after > before*1.05+gauge.slack {
			t.Errorf("%s grows", gauge.name)
		}
	}
}

// soakWork returns each kind of work, which reports whether it went as it should.
func soakWork(c client, grpc chat, tenants string) map[string]func(id string) bool {
	abandon := func(method, path, body string, headers ...string) bool {
		res, err := c.open(method, path, strings.NewReader(body), headers...)
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	}
	return map[string]func(string) bool{
		"an MCP session": func(id string) bool {
			session := []string{"Mcp-Session-Id", c.initialize()}
			return c.call("crm__get", withID(id), session...).says("get ok") &&
				c.call("crm__erase", withID(id), session...).says("-32602") &&
				abandon(http.MethodGet, "/mcp", "", session...)
		},
		"a call to a server that restarts": func(id string) bool {
			r := c.call("flaky__get", withID(id))
			return r.says("get ok") || r.says("flaky")
		},
		"an abandoned call": func(string) bool {
			return abandon(http.MethodPost, "/mcp/crm", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"stall","_meta":{"progressToken":1}}}`)
		},
		"an abandoned response": func(id string) bool {
			return abandon(http.MethodPost, "/openai/v1/responses", `{"model":"mock","stream":true,"input":"stall `+id+`",`+crmTools+`}`)
		},
		"four new credentials and scopes": func(id string) bool {
			return !slices.ContainsFunc([]string{"a", "b", "c", "d"}, func(tenant string) bool {
				return !c.respond(`"input":"get %s","stream":true,"tools":[{"type":"mcp","server_label":"mine","server_url":%q,
					"authorization":"token-%[1]s","allowed_tools":["get","x%[1]s*"],"server_description":"Tenant %[1]s."}]`, id+tenant, tenants).says("get ok")
			})
		},
		"an approval": func(id string) bool {
			asked := c.respond(`"input":"pay %s",%s`, id, crmTools)
			return c.approve(asked.ID, asked.approval()).says("pay ok")
		},
		"a gRPC completion": func(id string) bool { return grpc(chatRequest("get "+id, "crm")).says("get ok") },
	}
}

func median(t *testing.T, pages []string, name string) float64 {
	var values []float64
	for _, page := range pages {
		values = append(values, metric(t, page, name))
	}
	slices.Sort(values)
	return values[len(values)/2]
}
