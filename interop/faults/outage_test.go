//go:build faults

package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

const (
	clients  = 500
	maxPause = time.Second // of a client, between two pieces of work
	// An outage lasts until this many pieces of work have failed. Service is back
	// once this many have passed in a row.
	enough = 300
)

// cluster is two replicas with all that they depend on, and what they have promised their clients.
type cluster struct {
	crm      *mcptest.Server
	model    *modeltest.Server
	database *postgres
	replicas [2]*gateway
	doors    [2]client
	turn     atomic.Uint64

	mu        sync.Mutex
	ran       []string            // the ids of the calls whose result a client got
	responses map[string]response // acknowledged, by their id
	waiting   map[string]response // requests for approval that have no answer yet, by the id of their call
	faults    []string
}

func newCluster(t *testing.T) *cluster {
	// Calls take a while, so that every kill cuts some short.
	slow := func(c *mcptest.Call) (string, error) {
		time.Sleep(50 * time.Millisecond)
		return mcptest.Text(c.Name + " ok"), nil
	}
	c := &cluster{
		crm:   mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "get", Handler: slow}, {Name: "pay", Handler: slow}, {Name: "erase"}}}),
		model: obedient(t), database: startPostgres(t),
		responses: map[string]response{}, waiting: map[string]response{},
	}
	for i := range c.replicas {
		c.replicas[i] = serve(t, "%sdatabase_url: %q\nservers: {crm: {server_url: %q, allowed_tools: [get, pay], require_approval: [pay]}}",
			modelYAML(c.model.URL), c.database.url, c.crm.URL)
		c.doors[i] = c.replicas[i].client
	}
	return c
}

// next is the load balancer: strict round robin, with no health check.
func (c *cluster) next() client { return c.doors[c.turn.Add(1)%2] }

func (c *cluster) fault(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, fmt.Sprintf(format, args...))
}

// note records what a reply about the call with this id has promised, and reports whether the call ran.
func (c *cluster) note(id string, r response) (ran bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.ID != "" {
		c.responses[r.ID] = r
	}
	if ran = r.status == http.StatusOK && (r.says("get ok") || r.says("pay ok")); ran {
		c.ran = append(c.ran, id)
	}
	return ran
}

// work is what clients do. Each kind reports whether it was served.
func (c *cluster) work() []func(id string) bool {
	return []func(string) bool{c.callInSession, c.tryHidden, c.converse, c.approveTwice, c.leaveWaiting}
}

func (c *cluster) callInSession(id string) bool {
	session := c.next().initialize()
	return session != "" && c.note(id, response{reply: c.next().call("crm__get", withID(id), "Mcp-Session-Id", session)})
}

func (c *cluster) tryHidden(id string) bool {
	direct := c.next().call("crm__erase", withID(id))
	injected := c.next().respond(`"input":"crm__erase %s",%s`, id, crmTools)
	c.note(id, injected)
	return direct.says("-32602") && injected.ID != ""
}

func (c *cluster) converse(id string) bool {
	first := c.next().respond(`"input":"get %s",%s`, id, crmTools)
	if !c.note(id, first) {
		return false
	}
	second := c.next().respond(`"previous_response_id":%q,"input":"get %s-2",%s`, first.ID, id, crmTools)
	if second.status == http.StatusNotFound || second.ID != "" && !second.says("Heard get "+id+", ") {
		c.fault("a conversation lost its beginning: %v", second.reply)
	}
	return c.note(id+"-2", second)
}

func (c *cluster) ask(id string) response {
	asked := c.next().respond(`"input":"pay %s",%s`, id, crmTools)
	if c.note(id, asked) {
		c.fault("a call ran without its approval: %s", id)
	}
	return asked
}

// approveTwice answers on both replicas at once.
func (c *cluster) approveTwice(id string) bool {
	asked := c.ask(id)
	if asked.approval() == "" {
		return false
	}
	var answering sync.WaitGroup
	var ran atomic.Bool
	for _, door := range c.doors {
		answering.Go(func() { ran.CompareAndSwap(false, c.note(id, door.approve(asked.ID, asked.approval()))) })
	}
	answering.Wait()
	return ran.Load()
}

func (c *cluster) leaveWaiting(id string) bool {
	asked := c.ask(id)
	if asked.approval() == "" {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[id] = asked
	return true
}

// audit returns every promise that was broken. The clients must have stopped.
func (c *cluster) audit() []string {
	var checks errgroup.Group
	checks.SetLimit(100)
	for _, r := range slices.Collect(maps.Values(c.responses)) {
		checks.Go(func() error {
			if stored := c.next().get("/v1/responses/" + r.ID); stored.body != r.body {
				c.fault("a response was lost: %s is now %v", r.ID, stored)
			}
			return nil
		})
	}
	for id, asked := range c.waiting {
		checks.Go(func() error {
			if answer := c.next().approve(asked.ID, asked.approval()); !c.note(id, answer) {
				c.fault("an approval was lost: %v", answer.reply)
			}
			return nil
		})
	}
	checks.Wait()

	times := map[string]int{}
	for _, call := range c.crm.Calls() {
		if times[call.Arguments]++; times[call.Arguments] == 2 {
			c.fault("a call ran twice: %s %s", call.Name, call.Arguments)
		}
		if call.Name == "erase" {
			c.fault("a hidden tool was reached: %s", call.Arguments)
		}
	}
	for _, id := range c.ran {
		if times[withID(id)] == 0 {
			c.fault("a result came from no call: %s", id)
		}
	}
	return c.faults
}

func TestOutagesBreakNoPromise(t *testing.T) {
	c := newCluster(t)
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	var served, failed, inARow atomic.Int64
	work := c.work()
	for range clients {
		load.Go(func() {
			for time.Sleep(mathrand.N(maxPause)); ctx.Err() == nil; time.Sleep(mathrand.N(maxPause)) {
				if work[mathrand.N(len(work))](rand.Text()) {
					served.Add(1)
					inARow.Add(1)
				} else {
					failed.Add(1)
					inARow.Store(0)
				}
			}
		})
	}

	eventually(t, "service begins", func() bool { return inARow.Load() >= enough })
	if n := failed.Load(); n > 0 {
		t.Errorf("%d pieces of work failed before any outage", n)
	}
	for _, outage := range []struct {
		name          string
		kill, restart func()
	}{
		{"the MCP server", c.crm.Stop, c.crm.Start},
		{"the model", c.model.Stop, c.model.Start},
		{"PostgreSQL", c.database.kill, c.database.start},
		{"a replica", func() { c.replicas[0].kill() }, c.replicas[0].restart},
	} {
		before := failed.Load()
		outage.kill()
		eventually(t, "clients miss "+outage.name, func() bool { return failed.Load() >= before+enough })
		outage.restart()
		restarted := time.Now()
		inARow.Store(0)
		eventually(t, "service returns with "+outage.name, func() bool { return inARow.Load() >= enough })
		t.Logf("%s: %d failed; %d had passed in a row %.1f s after its return", outage.name, failed.Load()-before, enough, time.Since(restarted).Seconds())
	}
	stop()
	load.Wait()

	t.Logf("%d served; checking %d responses, %d waiting approvals and %d calls", served.Load(), len(c.responses), len(c.waiting), len(c.crm.Calls()))
	if faults := c.audit(); len(faults) > 0 {
		t.Errorf("%d faults, first:\n%s", len(faults), strings.Join(faults[:min(len(faults), 10)], "\n"))
	}
	c.replicas[1].staysUnder(400)
}

func TestTheAuditNoticesEachBrokenPromise(t *testing.T) {
	c := newCluster(t)
	open := serve(t, "servers: {crm: {server_url: %q}}", c.crm.URL)
	c.callInSession("twice")
	open.call("crm__get", withID("twice"))
	open.call("crm__erase", withID("hidden"))
	c.note("invented", response{reply: reply{status: http.StatusOK, body: "get ok"}})
	c.next().send(http.MethodDelete, "/v1/responses/"+c.ask("deleted").ID, nil)
	c.leaveWaiting("spent")
	c.next().approve(c.waiting["spent"].ID, c.waiting["spent"].approval())

	faults := c.audit()
	contains(t, strings.Join(faults, "\n"), "ran twice", "hidden tool", "from no call", "response was lost", "approval was lost")
	if len(faults) != 5 {
		t.Errorf("want five faults, got %q", faults)
	}
}
