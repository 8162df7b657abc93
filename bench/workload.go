package main

import (
	"fmt"
	"strings"
)

const (
	mib = 1 << 20

	stdioDoor   = "stdio"
	libraryDoor = "library"

	overHTTP   = "server_url: '${UPSTREAM}'"
	overEvents = "server_url: '${UPSTREAM}?events'"
	overStdio  = "command: '${BENCH}', args: [upstream-stdio]"
	overMany   = "server_url: '${UPSTREAM}?tools=10000'"
)

// workload is one row of the report.
type workload struct {
	name    string
	clients int
	job     job
	relayed job     // what the relay does for comparison, if not a small call
	target  float64 // the most CPU that Tamis should take, as a multiple of the relay's
	loop    bool    // it needs a Responses door

	servers string // of tamis.yaml, if not the usual one
	door    string // the path for MCP, if not that server's; or stdioDoor or libraryDoor
}

// headline are the workloads that have a target, and that peers run too.
func headline() []workload {
	return []workload{
		{name: "tools/call", clients: 32, job: echo(false, 0), target: 0.8},
		{name: "tools/list", clients: 32, job: list(5), target: 0.8},
		{name: "1 MiB result", clients: 1, job: fetch("prose", mib), relayed: fetch("prose", mib), target: 3},
		{name: "Responses", clients: 32, job: conversation{servers: 1}.job, target: 6, loop: true},
	}
}

func doors() []workload {
	call := echo(false, 0)
	return []workload{
		{name: "call, one client", clients: 1, job: call},
		{name: "call, modern client and server", clients: 32, job: echo(true, 0), servers: crm("server_url: '${UPSTREAM}?modern'", "")},
		{name: "call on /mcp", clients: 32, job: call, door: "/mcp"},
		{name: "call on stdio", clients: 1, job: call, door: stdioDoor},
		{name: "call from the library", clients: 32, job: echoInProcess, door: libraryDoor},
		{name: "call, server replies in SSE", clients: 32, job: call, servers: crm(overEvents, "")},
		{name: "call, server over TLS", clients: 32, job: call, servers: crm("server_url: '${SECURE}'", "")},
		{name: "call, server on stdio", clients: 32, job: call, servers: crm(overStdio, "")},
		{name: "call with argument rules and CEL", clients: 32, job: call, servers: crm(overHTTP,
			`, tools: {echo: {arguments: {id: {value: acme}, text: {pattern: "^tok-"}}, when: "args.text.size() <= 30"}}`)},
		{name: "Responses, streamed", clients: 32, job: conversation{servers: 1, stream: true}.job},
		{name: "Responses, 200 words streamed", clients: 1, job: conversation{stream: true}.job},
		{name: "gRPC", clients: 32, job: overGRPC("GetCompletion")},
		{name: "gRPC, streamed", clients: 32, job: overGRPC("GetCompletionChunk")},
	}
}

// sizes come in pairs where they can, to show what ten times the input costs.
func sizes() (all []workload) {
	large := func(name string, j job, servers string) {
		all = append(all, workload{name: name, clients: 1, job: j, relayed: j, servers: servers})
	}
	for _, shape := range []string{"escaped", "unicode", "records", "deep"} {
		large("1 MiB result, "+shape, fetch(shape, mib), "")
	}
	large("10 MiB result", fetch("prose", 10*mib), "")
	large("1 MiB result in SSE", fetch("prose", mib), crm(overEvents, ""))
	large("1 MiB result on stdio", fetch("prose", mib), crm(overStdio, ""))
	large("1 MiB of arguments", echo(false, mib), "")

	add := func(name string, j job, servers, door string) {
		all = append(all, workload{name: name, clients: 1, job: j, servers: servers, door: door})
	}
	for _, n := range []int{20, 200} {
		add(fmt.Sprintf("Responses, %d turns as input", n), conversation{servers: 1, turns: n}.job, "", "")
		add(fmt.Sprintf("Responses, %d stored turns", n), conversation{servers: 1, stored: n}.job, "", "")
	}
	for _, n := range []int{10, 100} {
		add(fmt.Sprintf("call, %d servers", n), echo(false, 0), manyServers(n), "/mcp")
		add(fmt.Sprintf("list, %d servers", n), list(5*n), manyServers(n), "/mcp")
		add(fmt.Sprintf("Responses, %d servers", n), conversation{servers: n}.job, manyServers(n), "")
	}
	add("list, 5 of 10,000 tools", list(5), crm(overMany, ""), "")
	add("Responses, 5 of 10,000 tools named by the request", conversation{servers: 1, allowed: toolNames(5)}.job, "  crm: {"+overMany+"}\n", "")
	for _, n := range []int{1000, 10_000} {
		add(fmt.Sprintf("call, %d tools allowed", n), echo(false, 0), server("crm", overMany, n, ""), "")
		add(fmt.Sprintf("list, %d tools allowed", n), list(n), server("crm", overMany, n, ""), "")
	}
	return all
}

// crm is the usual server: 5 of its tools are allowed.
func crm(reach, more string) string { return server(label(0), reach, 5, more) }

func server(label, reach string, allowed int, more string) string {
	return fmt.Sprintf("  %s: {%s, server_description: Finds and shows contacts., allowed_tools: %s%s}\n", label, reach, toolNames(allowed), more)
}

func manyServers(n int) string {
	var servers strings.Builder
	for i := range n {
		servers.WriteString(server(label(i), fmt.Sprintf("server_url: '${UPSTREAM}?tools=50&server=%d'", i), 5, ""))
	}
	return servers.String()
}

func label(i int) string {
	if i == 0 {
		return "crm"
	}
	return fmt.Sprint("crm", i)
}
