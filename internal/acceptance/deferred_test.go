package acceptance

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func billing(t *testing.T) *mcptest.Server {
	return mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{
		{Name: "get_invoice", Description: "Get an invoice.", Schema: `{"type":"object","properties":{"id":{"type":"integer"}}}`},
		{Name: "void_invoice", Description: "Void an invoice."},
		{Name: "list_customers", Description: "List the customers."},
		{Name: "search_tools", Description: "Search the hardware catalogue."},
	}})
}

func TestDeferredToolsAreFoundThenCalledThroughTheGate(t *testing.T) {
	for _, provider := range modeltest.Providers() {
		server := billing(t)
		r := startOn(t, provider, modeltest.New(t,
			modeltest.Call("search_tools", `{"query":"invoice"}`),
			modeltest.Call("call_tool", `{"name":"pay__get_invoice","arguments":{"id":7310582946120937473}}`).
				And("call_tool", `{"name":"pay__get_invoice","arguments":"{\"id\":\"x\"}"}`).
				And("call_tool", `{"name":"pay__get_invoice","id":1}`).
				And("call_tool", `{"name":"pay__void_invoice"}`).
				And("call_tool", `{"name":"call_tool","arguments":{"name":"pay__void_invoice"}}`),
			modeltest.Say("Done."),
		), "servers: {pay: {server_url: %q, server_description: Our billing., denied_tools: [void_invoice]}}", server.URL)

		calls := r.ask(entry("pay", "", `"defer_loading":true`)).calls()

		turns := r.model.Requests()
		equal(t, turns[0].ToolNames(), "search_tools", "call_tool")
		contains(t, turns[0].System, `"pay"`, "Our billing.")
		lacks(t, turns[0].Body, "invoice")
		for _, turn := range turns[1:] {
			equal(t, []string{turn.Field("tools"), turn.System}, turns[0].Field("tools"), turns[0].System)
		}
		results := turns[2].Texts("result")
		contains(t, results[0], `"name":"pay__get_invoice"`, `"id":{"type":"integer"}`)
		lacks(t, results[0], "void", "customers")
		contains(t, strings.Join(results[1:], "|"), "get_invoice ok|Error: the call was not made: invalid arguments", "write it as", `unknown tool "pay__void_invoice"; find tools with search_tools`)
		equal(t, server.Called(), "get_invoice")
		equal(t, []string{calls[1].ServerLabel, calls[1].Name, calls[1].Arguments}, "pay", "get_invoice", `{"id":7310582946120937473}`)
	}
}

func TestDeferredToolsOnTheMCPDoor(t *testing.T) {
	server := billing(t)
	r := start(t, modeltest.New(t), "servers: {pay: {server_url: %q, defer_loading: true, denied_tools: [void_invoice]}}", server.URL)
	call := func(name, arguments string) string {
		return r.Post("/mcp/pay", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+`}}`).Body
	}

	// The server has a search_tools of its own, which keeps its name.
	found := call("tamis_search_tools", `{"query":"invoice"}`)
	contains(t, found, "get_invoice")
	lacks(t, found, "void")
	contains(t, call("tamis_call_tool", `{"name":"search_tools"}`), "search_tools ok")
	contains(t, call("tamis_call_tool", `{"name":"void_invoice"}`), "-32602")
	equal(t, server.Called(), "search_tools")

	var list struct {
		Result struct{ Tools []struct{ Name string } }
	}
	json.Unmarshal([]byte(r.Post("/mcp/pay", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body), &list)
	equal(t, []string{quote(list.Result.Tools)}, `[{"Name":"tamis_search_tools"},{"Name":"tamis_call_tool"}]`)
}
