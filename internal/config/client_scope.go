package config

import (
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// restrictionKeys are the clients' own ways to limit tools.
func (e *entry) restrictionKeys() []key {
	scope := &e.server.Scope
	return []key{
		{names: "includeTools enabled_tools enabledTools", form: e.include(false)},
		{names: "excludeTools", form: e.patterns(&scope.Denied)},
		{names: "disabled_tools disabledTools", form: e.patterns(&scope.Denied)},
		{names: "tools", form: either(form{read: e.toolRules}, syntax.List, e.include(true))}, // Copilot's is a list
		{names: "default_tools_approval_mode", form: ignored()},                               // see codexApprovals
	}
}

// include is a client's allow-list, which admits nothing if it is empty.
func (e *entry) include(globs bool) form {
	return fresh(e.patterns, func(n *syntax.Node, names *[]policy.Pattern) {
		other := e.node.Keep(func(m *syntax.Node) bool { return m != n && (m.Key != "tools" || m.Kind == syntax.List) }).
			Get("allowed_tools", "allowed_tool_names", "tools")
		if other != nil && !sameValue(n, other) {
			e.fail(n.KeyAt, "%s and %s on line %d are both allow-lists, and they disagree; keep one", n.Key, other.Key, other.KeyAt.Line)
		}
		for i := range *names {
			name := &(*names)[i]
			name.Text, _, _ = strings.Cut(name.Text, "(") // Gemini CLI takes name(arguments) for name
			if !globs && !name.IsLiteral() {
				e.refuse(name.At, "a glob in "+n.Key+", where it matches nothing", "rename the key to allowed_tools")
				*names = nil
				break
			}
		}
		e.server.Scope.Allowed = policy.List{At: n.KeyAt, Patterns: *names}
		if globs && len(*names) == 1 && (*names)[0].Text == "*" {
			e.server.Scope.Allowed = policy.All()
		}
	})
}

// excludeEverywhere applies Gemini CLI's file-wide list, whose names may carry the server's.
func (e *entry) excludeEverywhere() {
	for _, name := range e.excluded {
		name.Text = strings.TrimPrefix(strings.TrimPrefix(name.Text, e.node.Key+"__"), "mcp_"+e.node.Key+"_")
		e.server.Scope.Denied = append(e.server.Scope.Denied, name)
	}
}

// toolRules reads Tamis's rules from a map that Codex also uses.
func (e *entry) toolRules(tools *syntax.Node) {
	for _, tool := range e.named(tools) {
		rule := tool.Keep(func(n *syntax.Node) bool { return n.Key != "approval_mode" })
		if len(rule.Children) > 0 || tool.IsEmpty() || tool.IsScalar() {
			e.toolRule(&e.server.Scope).read(rule)
		}
	}
}

// codexApprovals turns the approval modes of a server and of its tools into require_approval.
func (e *entry) codexApprovals() {
	var approval policy.Approval
	mode := func(n *syntax.Node) (name string) {
		if n != nil {
			e.oneOf(set(&name), "auto", "approve", "prompt", "writes").read(n)
			approval.At = n.KeyAt
		}
		return name
	}
	var asked, waived []policy.Pattern
	for _, tool := range e.node.Get("tools").Members() {
		switch name := (policy.Pattern{Text: tool.Key, At: tool.KeyAt}); mode(tool.Get("approval_mode")) {
		case "prompt", "writes":
			asked = append(asked, name)
		case "approve":
			waived = append(waived, name)
		}
	}
	switch mode(e.node.Get("default_tools_approval_mode")) {
	case "prompt":
		approval.Otherwise, approval.Never = true, filterOf(waived)
	case "writes":
		approval.Otherwise, approval.Never = true, &policy.Filter{Names: policy.All(), ReadOnly: new(true)}
	}
	if approval.Always = filterOf(asked); approval.Always == nil && !approval.Otherwise {
		return
	}
	if ours := e.node.Get("require_approval"); ours != nil {
		e.fail(ours.KeyAt, "require_approval and the approval mode on line %d are one setting; keep one", approval.At.Line)
	}
	e.server.Scope.Approval = approval
}

func filterOf(names []policy.Pattern) *policy.Filter {
	if len(names) == 0 {
		return nil
	}
	return &policy.Filter{Names: policy.List{At: names[0].At, Patterns: names}}
}
