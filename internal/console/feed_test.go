package console_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
)

type call struct {
	Profile, Tool, Decision, Rule, Outcome string
	Arguments                              string `json:"arguments_text"`
}

type history struct {
	Total   int
	Records []call
}

type activity struct {
	Cursor string
	Latest *struct{ Calls, Refusals history }
}

func (r rig) poll(after string) activity {
	r.t.Helper()
	return decode[activity](r, r.ask("calls?after="+after, ""))
}

func (r rig) call(tool, query string) {
	view, err := r.Gate.Mount(policy.Caller{Profile: "support"}, "crm")
	if err != nil {
		r.t.Error(err)
		return
	}
	arguments, _ := json.Marshal(map[string]string{"query": query})
	view.Call(r.t.Context(), gate.Call{Name: tool, Arguments: arguments})
}

func TestCallsAndRefusalsAppear(t *testing.T) {
	for audit, arguments := range map[string]string{"{}": "", "{enabled: false, arguments: true}": "", "{arguments: true}": `{"query":"private"}`} {
		t.Run("audit: "+audit, func(t *testing.T) {
			r := start(t, crmYAML+"audit: %s\n", newCRM(t).URL, hashOf(supportKey), audit)
			cursor := r.poll("").Cursor
			equal(t, "news when there is none", r.poll(cursor).Latest, nil)

			r.call("search_contacts", "private")
			r.call("delete_contact", "private")
			made := call{"support", "search_contacts", "allow", "allowed_tools", "ok", arguments}
			refused := call{"support", "delete_contact", "deny", "allowed_tools", "", arguments}
			latest := r.poll(cursor).Latest
			equal(t, "calls", latest.Calls, history{2, []call{refused, made}})
			equal(t, "refusals", latest.Refusals, history{1, []call{refused}})
			equal(t, "whether values are shown", strings.Contains(r.ask("calls", "").Body, "private"), arguments != "")
		})
	}
}

func TestTheFeedIsBoundedAndKeepsRefusals(t *testing.T) {
	r := start(t, crmYAML+"audit: {arguments: true}\n", newCRM(t).URL, hashOf(supportKey))
	r.call("delete_contact", "")
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 30 {
				r.call("search_contacts", strings.Repeat("é", 5000))
			}
			r.ask("calls", "")
		})
	}
	wg.Wait()

	latest := r.poll("").Latest
	equal(t, "total, kept and refused", fmt.Sprint(latest.Calls.Total, len(latest.Calls.Records), len(latest.Refusals.Records)), "121 100 1")
	for _, c := range latest.Calls.Records {
		if c.Outcome != "ok" || len(c.Arguments) > 1100 {
			t.Fatalf("a call ended %q, with %d bytes of arguments", c.Outcome, len(c.Arguments))
		}
	}
}
