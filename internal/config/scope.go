package config

import (
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// scopeKeys are those that a server and a profile's entry for it share.
func (d *decoder) scopeKeys(s *policy.Scope) []key {
	return []key{
		{"server_description", d.then(d.prose(&s.Description), func(n *syntax.Node) { s.DescriptionAt = n.At }),
			"What the server is for, and what it does not do. The model reads it on every turn."},
		{"allowed_tools allowed_tool_names", d.allowedTools(s), "The only tools that can be seen or called: names or globs."},
		{"denied_tools", d.filled(d.patterns(&s.Denied), `list the tools to hide, write ["*"] to hide them all, or remove the key to hide none`),
			"Tools that are hidden even if they are allowed."},
		{"read_only", d.readOnly(s), "Admit only the tools that are certain to read."},
		{"require_approval", d.approval(&s.Approval), "The calls that wait for a person."},
		{"allowed_resources", d.opened(&s.Resources), "The resources to open: URIs or globs."},
		{"allowed_prompts", d.opened(&s.Prompts), "The prompts to open: names or globs."},
		{"defer_loading", d.flag(set(&s.Deferred)), "Keep definitions out of the prompt until a search finds them."},
		{"tools", d.filled(d.mapOf(d.toolRule(s)), "add a rule under a tool's name, or remove the key"), "Rules for single tools, by name or glob."},
	}
}

func (d *decoder) patterns(into *[]policy.Pattern) form {
	return d.listOf(fresh(d.word, func(n *syntax.Node, name *string) {
		// A URI may hold commas.
		if strings.Contains(*name, ",") && !strings.Contains(*name, ":") {
			d.fail(n.At, "this is one name with a comma in it; give each name its own item, or write ? to match a comma")
		}
		*into = append(*into, policy.Pattern{Text: strings.TrimSpace(*name), At: n.At})
	}))
}

// allowList is a list of names, or the word none. forAll says how to allow everything.
func (d *decoder) allowList(into *policy.List, forAll string) form {
	names := d.patterns(&into.Patterns)
	return d.filled(form{
		read: func(n *syntax.Node) {
			if *into = (policy.List{At: n.KeyAt}); n.Kind != syntax.String || n.Text != "none" {
				names.read(n)
			}
		},
		schema: func() schema { return schema{"anyOf": []any{names.schema(), schema{"const": "none"}}} },
	}, "that means all to some and none to others. To allow all, "+forAll+"; to allow none, write none as its value")
}

func (d *decoder) opened(into **policy.List) form {
	return fresh(func(l *policy.List) form { return d.allowList(l, `write ["*"]`) },
		func(_ *syntax.Node, l *policy.List) { *into = l })
}

func (d *decoder) readOnly(s *policy.Scope) form {
	return d.then(d.flag(func(bool) {}), func(n *syntax.Node) {
		if s.ReadOnlyAt.Line > 0 && s.ReadOnly != n.IsTrue() {
			d.fail(n.KeyAt, "read_only disagrees with read_only on line %d; keep one", s.ReadOnlyAt.Line)
		}
		s.ReadOnly, s.ReadOnlyAt = n.IsTrue(), n.KeyAt
	})
}

// allowedTools is a list, or OpenAI's filter.
func (d *decoder) allowedTools(s *policy.Scope) form {
	names := d.allowList(&s.Allowed, "remove the key")
	readOnly := d.then(d.readOnly(s), func(n *syntax.Node) {
		if !n.IsTrue() {
			d.fail(n.At, "read_only: false in a filter could mean every tool or only those that write; remove it, or list the tools")
		}
	})
	filter := d.object(func() []key {
		return []key{{"tool_names", names, "Names or globs."}, {"read_only", readOnly, "Admit only the tools that are certain to read."}}
	})
	return either(names, syntax.Map, d.filled(filter, "to allow all, remove the key; to allow none, write none as its value"))
}

const approvalFix = "write always, never, or a list of the tools whose calls wait for a person"

func (d *decoder) approval(a *policy.Approval) form {
	list := fresh(func(f *policy.Filter) form { return d.patterns(&f.Names.Patterns) },
		func(n *syntax.Node, f *policy.Filter) { a.Always, f.Names.At = f, n.KeyAt })
	word := form{
		read: func(n *syntax.Node) {
			if a.Otherwise = n.Text == "always"; !a.Otherwise && n.Text != "never" {
				d.fail(n.At, "require_approval is not understood; %s", approvalFix)
			}
		},
		schema: func() schema { return schema{"enum": []string{"always", "never"}} },
	}
	filters := d.then(d.object(func() []key {
		return []key{
			{"always", d.filter(&a.Always), "The tools that need approval."},
			{"never", d.filter(&a.Never), "The tools that need none."},
		}
	}), func(*syntax.Node) { a.Otherwise = true }) // as at OpenAI, whose form this is
	forms := either(either(word, syntax.List, list), syntax.Map, filters)
	return d.then(d.filled(forms, approvalFix), func(n *syntax.Node) { a.At = n.KeyAt })
}

func (d *decoder) filter(into **policy.Filter) form {
	return fresh(func(f *policy.Filter) form {
		f.Names = policy.All()
		return d.filled(d.object(func() []key {
			return []key{
				{"tool_names", d.allowList(&f.Names, `write ["*"]`), "Names or globs."},
				{"read_only", d.flag(func(reads bool) { f.ReadOnly = &reads }), "Whether the tool must be, or must not be, certain to read."},
			}
		}), "give it tool_names or read_only, or remove it")
	}, func(_ *syntax.Node, f *policy.Filter) { *into = f })
}

func (d *decoder) toolRule(s *policy.Scope) form {
	return fresh(func(r *policy.ToolRule) form {
		stated := func(word string) { r.Effect = effect.Effect(word) }
		return d.filled(d.object(func() []key {
			return []key{
				{"description", d.prose(&r.Description), "Replaces the description that the tool's author wrote."},
				{"effect", d.oneOf(stated, string(effect.Read), string(effect.Write), string(effect.Destructive), string(effect.Unknown)),
					"What the tool does, in place of what Tamis infers."},
				{"when", d.condition(r), "A CEL expression over args and caller that every call must satisfy."},
				{"arguments", d.filled(d.mapOf(d.argumentRule(r)), "limit an argument under its name, or remove the key"), "Limits, by argument."},
			}
		}), "give it description, effect, when or arguments; to allow a tool, list it under allowed_tools")
	}, func(n *syntax.Node, r *policy.ToolRule) {
		r.Name = policy.Pattern{Text: d.verbatim(n.Key, n.KeyAt), At: n.KeyAt}
		s.Rules = append(s.Rules, *r)
	})
}

func (d *decoder) condition(r *policy.ToolRule) form {
	var source string
	return d.then(d.word(&source), func(n *syntax.Node) {
		var err error
		if r.When, err = policy.NewCondition(strings.TrimSpace(source), n.At); err != nil {
			d.fail(n.At, "when: %v", err)
		}
	})
}

func (d *decoder) argumentRule(r *policy.ToolRule) form {
	const want = "{value: X} to fix it, {claim: NAME} to take it from the caller, or JSON Schema keywords such as {enum: [a, b]}"
	return d.filled(form{
		read: func(n *syntax.Node) {
			rule := policy.ArgumentRule{Name: d.verbatim(n.Key, n.KeyAt), At: n.KeyAt}
			if d.expect(n, n.Kind == syntax.Map, want) {
				d.limitArgument(&rule, n)
			}
			r.Arguments = append(r.Arguments, rule)
		},
		schema: func() schema {
			return schema{"type": "object", "properties": schema{
				"value": schema{"description": "Filled in by Tamis, and hidden from the model."},
				"claim": schema{"type": "string", "description": "As value, taken from this claim of the caller."},
			}}
		},
	}, "write "+want)
}

func (d *decoder) limitArgument(rule *policy.ArgumentRule, n *syntax.Node) {
	switch fixed := n.Get("value", "claim"); {
	case fixed == nil:
		before := len(d.errs)
		if keywords := d.data(n); len(d.errs) == before {
			var err error
			if rule.Limit, err = policy.NewLimit(keywords); err != nil {
				d.fail(n.At, "the limit on %s: %v", n.Name(), err)
			}
		}
	case len(n.Children) > 1:
		d.fail(fixed.KeyAt, "%s fixes the argument, so nothing else applies; keep it alone, or remove it", fixed.Key)
	case fixed.Key == "claim":
		d.word(&rule.Claim).read(fixed)
	case len(fixed.Members()) == 1 && fixed.Get("claim") != nil:
		d.word(&rule.Claim).read(fixed.Get("claim"))
	case fixed.Kind == syntax.Null && fixed.Text == "":
		d.fail(fixed.KeyAt, "value has nothing under it; give it the value to send, or write null")
	default:
		rule.Value = d.data(fixed)
	}
}
