package xaigrpc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (r *request) readTools() {
	if len(r.in.Tools) > door.MaxTools {
		r.refuse("tools", "has %d entries, and the limit is %d", len(r.in.Tools), door.MaxTools)
		return
	}
	for i, tool := range r.in.Tools {
		at := fmt.Sprintf("tools[%d]", i)
		switch kind := tool.Kind.(type) {
		case *xaipb.Tool_Mcp:
			r.readServer(at+".mcp", kind.Mcp)
		case *xaipb.Tool_Function:
			r.readFunction(at+".function", kind.Function)
		case *xaipb.Tool_WebSearch:
			r.Hosted = append(r.Hosted, webSearch(kind.WebSearch))
		case *xaipb.Tool_XSearch:
			r.Hosted = append(r.Hosted, xSearch(kind.XSearch))
		case *xaipb.Tool_CodeExecution:
			r.Hosted = append(r.Hosted, hosted{Type: "code_interpreter"}.tool())
		default:
			r.refuse(at, "must be mcp, function, web_search, x_search or code_execution")
		}
	}
	r.labelServers()
}

func (r *request) readServer(at string, entry *xaipb.MCP) {
	wanted := gate.Wanted{
		Field: at, Label: entry.ServerLabel, URL: entry.ServerUrl,
		Authorization: entry.Authorization, Headers: entry.ExtraHeaders,
	}
	if entry.ServerLabel == "" && entry.ServerUrl == "" {
		r.refuse(at, "needs a server_url, or the server_label of a configured server")
	}
	// Protobuf cannot tell an empty list from none, and no list means every tool.
	if len(entry.AllowedToolNames) > 0 {
		wanted.Scope = &policy.Scope{Description: entry.ServerDescription, Allowed: policy.Only(entry.AllowedToolNames...)}
	} else if entry.ServerDescription != "" {
		wanted.Scope = &policy.Scope{Description: entry.ServerDescription, Allowed: policy.All()}
	}
	r.Servers = append(r.Servers, wanted)
}

// labelServers names those that have no label mcp, mcp2 and so on. A label
// reaches the provider, so it takes nothing from the URL.
func (r *request) labelServers() {
	taken := map[string]bool{}
	for _, s := range r.Servers {
		taken[s.Label] = true
	}
	label, n := "mcp", 1
	for i := range r.Servers {
		if r.Servers[i].Label != "" {
			continue
		}
		for taken[label] || r.configured(label) {
			n++
			label = "mcp" + strconv.Itoa(n)
		}
		r.Servers[i].Label, taken[label] = label, true
		r.echo.unlabelled = append(r.echo.unlabelled, label)
	}
}

func (r *request) readFunction(at string, f *xaipb.Function) {
	if f.Name == "" {
		r.refuse(at+".name", "is required")
	}
	function := convo.Function{Name: f.Name, Description: f.Description, Strict: &f.Strict}
	if f.Parameters != "" {
		function.Parameters = r.schema(at+".parameters", f.Parameters)
	}
	r.Functions = append(r.Functions, function)
}

func (r *request) readChoice() {
	if named, ok := r.in.ToolChoice.Kind.(*xaipb.ToolChoice_FunctionName); ok {
		ref := loop.Ref{Name: named.FunctionName}
		if !slices.ContainsFunc(r.Functions, func(f convo.Function) bool { return f.Name == ref.Name }) {
			ref.Server, ref.Name = r.split(ref.Name)
		}
		if ref.Name == "" {
			r.refuse("tool_choice.function_name", "needs the name of a function, or label.tool")
		}
		r.Choice.Mode, r.Force = convo.Required, &ref
		return
	}
	switch mode := r.in.ToolChoice.GetMode(); mode {
	case xaipb.ToolChoice_UNSET, xaipb.ToolChoice_AUTO:
	case xaipb.ToolChoice_NONE:
		r.Choice.Mode = convo.None
	case xaipb.ToolChoice_REQUIRED:
		r.Choice.Mode = convo.Required
	default:
		r.refuseValue("tool_choice.mode", mode)
	}
}

// split reads "label.tool", in which both may hold dots. A name under none of
// the request's labels is that of a server without one, or of one no longer listed.
func (r *request) split(name string) (label, tool string) {
	if strings.HasPrefix(name, gate.OwnLabel+".") {
		label = gate.OwnLabel
	}
	for _, s := range r.Servers {
		if len(s.Label) > len(label) && strings.HasPrefix(name, s.Label+".") {
			label = s.Label
		}
	}
	if label != "" {
		return label, name[len(label)+1:]
	}
	if len(r.echo.unlabelled) > 0 {
		return r.echo.unlabelled[0], name
	}
	if label, tool, ok := strings.Cut(name, "."); ok {
		return label, tool
	}
	return "", name
}
