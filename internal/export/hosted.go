package export

import (
	"fmt"
	"strings"
)

const anthropicBeta = "mcp-client-2025-11-20"

func (e entry) responsesTool() object {
	return object{
		{"type", "mcp"},
		{"server_label", e.label},
		{"server_url", e.url},
		{"server_description", e.description},
		{"allowed_tools", e.list()},
		{"authorization", e.token},
		{"headers", e.headers},
	}.filled()
}

func writeXAI(entries []entry) []byte {
	var tools []object
	for _, e := range entries {
		tools = append(tools, e.responsesTool())
	}
	return object{{"tools", tools}}.document()
}

// writeOpenAI always spells require_approval out: left out, it means always.
func writeOpenAI(entries []entry) []byte {
	var tools []object
	for _, e := range entries {
		var approval any = "never"
		if e.asks && len(e.unasked) == 0 {
			approval = "always"
		} else if e.asks {
			approval = object{{"always", object{{"tool_names", e.asked}}}, {"never", object{{"tool_names", e.unasked}}}}
		}
		tools = append(tools, append(e.responsesTool(), member{"require_approval", approval}))
	}
	return object{{"tools", tools}}.document()
}

// writeAnthropic puts the descriptions in the system prompt, for want of a field.
func writeAnthropic(entries []entry) []byte {
	var system []string
	var servers, toolsets []object
	for _, e := range entries {
		if e.description != "" && (e.all || len(e.allowed) > 0) {
			system = append(system, fmt.Sprintf("MCP server %q: %s", e.label, e.description))
		}
		servers = append(servers, object{{"type", "url"}, {"name", e.label}, {"url", e.url}, {"authorization_token", e.token}}.filled())
		var enabled object
		for _, name := range e.allowed {
			enabled = append(enabled, member{name, object{{"enabled", true}}})
		}
		toolsets = append(toolsets, object{
			{"type", "mcp_toolset"},
			{"mcp_server_name", e.label},
			{"default_config", object{{"enabled", e.all}}}, // without it, configs would only be a deny-list
			{"configs", enabled},
		}.filled())
	}
	return object{{"system", strings.Join(system, "\n\n")}, {"mcp_servers", servers}, {"tools", toolsets}}.filled().document()
}
