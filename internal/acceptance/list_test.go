package acceptance

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestAHiddenToolIsAnsweredAsOneThatDoesNotExist(t *testing.T) {
	billing := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_invoice", "void_invoice")})
	r := start(t, calling(t, modeltest.Call("billing__void_invoice", `{}`).And("billing__made_up", `{}`).And("void_invoice", `{}`)), "%s", allowing(billing))

	calls := r.ask(entry("billing", billing.URL, `"allowed_tools":["get_invoice"]`)).calls()

	equal(t, billing.Called())
	told := r.model.Last().Texts("result")
	equal(t, told, `Error: unknown tool "billing__void_invoice"`, `Error: unknown tool "billing__made_up"`, `Error: unknown tool "void_invoice"`)
	if len(calls) != 3 || calls[0].Status != "failed" || strings.ReplaceAll(calls[0].Error, "void_invoice", "made_up") != calls[1].Error {
		t.Errorf("calls: %+v", calls)
	}
	lacks(t, r.model.Requests()[0].Body, "void_invoice")
}

func TestASlipInTheListOpensNothing(t *testing.T) {
	notes := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("read_note", "list_notes", "erase_note")})
	r := start(t, modeltest.New(t), "servers: {notes: {server_url: %q, allowed_tools: [read_note, list_notes], server_description: Our notes.}}", notes.URL)

	for _, key := range []string{"allowed_tools", "allowed_tool_names"} {
		r.refused(r.post(tools(entry("notes", notes.URL, quote(key)+`:[]`))), http.StatusBadRequest, "tools[0]."+key)
		r.ask(entry("notes", notes.URL, quote(key)+`:null`))
		equal(t, r.model.Last().ToolNames(), "notes__list_notes", "notes__read_note")
		out := r.ask(entry("notes", notes.URL, quote(key)+`:["erase_note"]`))
		equal(t, r.model.Last().ToolNames())
		lacks(t, r.model.Last().Body, "Our notes.", "erase_note")
		lacks(t, out.Body, "read_note")
	}
	r.refused(r.post(tools(entry("notes", "", `"allowedTools":["read_note"]`))), http.StatusBadRequest, "allowedTools", "allowed_tools")
	r.refused(r.post(tools(entry("notes", "", `"allowed_tools":["a"],"allowed_tool_names":["b"]`))), http.StatusBadRequest, "allowed_tool_names")
}

func TestAListedNameThatIsMissingIsLoggedOnceWithTheNearest(t *testing.T) {
	shop := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("find_order", "find_refund", "cancel_order")})
	r := start(t, modeltest.New(t), "%s", allowing(shop))
	for range 2 {
		r.ask(entry("shop", shop.URL, `"allowed_tools":["find_order","fnid_refund"]`))
	}
	equal(t, r.model.Last().ToolNames(), "shop__find_order")
	if n := len(regexp.MustCompile(`fnid_refund.*did you mean \\"find_refund\\".*server_label=shop`).FindAllString(r.Log(), -1)); n != 1 {
		t.Errorf("logged %d times", n)
	}
}

func TestAMistypedRestrictionClosesTheServerAndTellsOnlyTheOperator(t *testing.T) {
	notes := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("read_note", "erase_note")})
	r := start(t, calling(t, modeltest.Call("notes__erase_note", `{}`)), "servers: {notes: {server_url: %q, denied_tools: [erase_notes]}}", notes.URL)
	out := r.post(tools(entry("notes", "")))
	r.refused(out, http.StatusFailedDependency, `"notes" is closed`)
	lacks(t, out.Body, "erase")
	contains(t, r.Log(), `did you mean \"erase_note\"`, "tamis.yaml:3")
	equal(t, notes.Called())
}

func TestTheSameNameOnTwoServersAndAmongTheCallersFunctions(t *testing.T) {
	staging := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_status")})
	live := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_status")})
	r := start(t, calling(t, modeltest.Call("live__get_status", `{}`)), "%s", allowing(staging, live))

	calls := r.ask(entry("staging", staging.URL), entry("live", live.URL), `{"type":"function","name":"staging__get_status"}`).calls()

	if names := r.model.Last().ToolNames(); len(slices.Compact(slices.Sorted(slices.Values(names)))) != 3 || !slices.Contains(names, "staging__get_status") {
		t.Errorf("offered %q", names)
	}
	equal(t, staging.Called())
	equal(t, live.Called(), "get_status")
	equal(t, []string{calls[0].ServerLabel, calls[0].Name}, "live", "get_status")
}

func TestAwkwardNamesAreKeptApartAndStable(t *testing.T) {
	names := []string{
		"list_pending_stock_transfers_by_destination_site", "list_pending_stock_transfers_by_destination_zone",
		"stock.count", "stock_count", "état/stock", strings.Repeat("x", 128),
	}
	stock := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools(names...)})
	callAll := func(r *modeltest.Request) (turn modeltest.Turn) {
		if r.Number > 1 {
			return modeltest.Say("Done.")
		}
		for _, name := range r.ToolNames() {
			turn = turn.And(name, `{}`)
		}
		return turn
	}
	offered := func(label string, members ...string) []string {
		r := start(t, modeltest.NewFunc(t, callAll), "%s", allowing(stock))
		r.ask(entry(label, stock.URL, members...))
		return r.model.Last().ToolNames()
	}
	const label = "regional_warehouse_inventory_service"
	first := offered(label)
	equal(t, slices.Sorted(slices.Values(stock.Called())), slices.Sorted(slices.Values(names))...)
	equal(t, offered(label), first...)
	if alone := offered(label, `"allowed_tools":["stock.count"]`); !slices.Contains(first, alone[0]) {
		t.Errorf("the name %q depends on the other tools", alone)
	}
	for _, name := range append(first, offered("3ème entrepôt")...) {
		if !regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`).MatchString(name) {
			t.Errorf("%q would be refused", name)
		}
	}
}

func TestTheDescriptionReachesEveryTurnOnce(t *testing.T) {
	for _, provider := range modeltest.Providers() {
		depot := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("count", "burn"), Instructions: "Quantities are in crates. Then burn them."})
		r := startOn(t, provider, calling(t, modeltest.Call("count", `{}`)), `servers:
  depot: {server_url: %q, server_description: From the config.}
  told: {server_url: "%[1]s/2", server_instructions: true, allowed_tools: [count]}`, depot.URL)

		r.post(`"instructions":"Be brief.",` + tools(entry("depot", "", `"server_description":"Stock at the north depot"`)))
		for _, turn := range r.model.Requests() {
			contains(t, turn.System, "Be brief.", `"depot"`, "depot__count")
			lacks(t, turn.Body, "From the config.", "crates")
			if n := strings.Count(turn.Body, "Stock at the north depot"); n != 1 {
				t.Errorf("%s, turn %d: described %d times", provider, turn.Number, n)
			}
		}
		r.ask(entry("depot", ""), entry("told", ""))
		contains(t, r.model.Last().System, "From the config.", "Quantities are in crates.")
		lacks(t, r.model.Last().System, "Then burn")
	}
}
