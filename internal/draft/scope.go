package draft

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxNameWidth bounds the column at which effects are lined up.
const maxNameWidth = 44

// scope writes the list, and carries over every limit that the source sets.
func (w *writer) scope(s Server) {
	scope := &s.Scope
	denied := scope.Denied
	if s.Grant == nil {
		w.prose("server_description", scope.Description)
	} else {
		w.prose("server_description", s.description(w.language))
		// A client ignores a denied name that matches nothing; here it would close the server.
		denied = slices.DeleteFunc(slices.Clone(denied), func(p policy.Pattern) bool {
			return p.IsLiteral() && s.Grant.Catalog.Lookup(p.Text) == nil
		})
	}
	w.list("denied_tools", spelled(denied))
	literal(w, "read_only", scope.ReadOnly)
	w.approval(scope.Approval)
	w.opening("allowed_resources", scope.Resources)
	w.opening("allowed_prompts", scope.Prompts)
	literal(w, "defer_loading", scope.Deferred)
	literal(w, "server_instructions", s.Instructions)
	literal(w, "max_tokens", s.MaxTokens)
	w.rules(scope.Rules)
	if s.Grant == nil {
		w.unlisted(scope.Allowed)
	} else {
		w.allowed(s)
	}
}

func (w *writer) unlisted(bound policy.List) {
	w.line("# Its tools were not listed, so none is allowed. Once the server answers, tamis tools")
	w.line("# shows them: write those that you need in place of none, then run tamis check --fix.")
	w.line("allowed_tools: none")
	w.indented(func() {
		if len(bound.Patterns) > 0 {
			w.line("# The source allows only these:")
		}
		for _, name := range spelled(bound.Patterns) {
			w.line("#- %s", scalar(name))
		}
	})
}

func (w *writer) allowed(s Server) {
	allowed := s.Allowed
	others := slices.DeleteFunc(slices.Clone(s.Grant.Tools), func(t *policy.Tool) bool { return allowed.Lookup(t.Name) != nil })
	invitation := "To allow one of these, remove its #"
	if len(allowed.Tools) == 0 {
		w.line("allowed_tools: none")
		invitation = "None is certain to only read. To allow one, remove its # and the none above"
	} else {
		w.line("allowed_tools:")
	}
	w.indented(func() {
		for _, name := range allowed.Names() {
			w.line("- %s", scalar(name))
		}
		if len(others) > 0 {
			w.line("# %s, then run tamis check --fix.", invitation)
			w.commented(others)
		}
		if hidden := len(s.Grant.Catalog.Tools) - len(s.Grant.Tools); hidden > 0 {
			w.line("# Not shown, because the source does not allow them: %d more.", hidden)
		}
	})
}

// commented lists tools with their effects, the mildest first. No space follows
// the #, so that removing it alone leaves an item in line with the others.
func (w *writer) commented(tools []*policy.Tool) {
	verdicts := make(map[*policy.Tool]effect.Verdict, len(tools))
	width := 0
	for _, t := range tools {
		verdicts[t], width = t.Effect(), max(width, len(scalar(t.Name)))
	}
	order := []effect.Effect{effect.Read, effect.Write, effect.Unknown, effect.Destructive}
	slices.SortStableFunc(tools, func(a, b *policy.Tool) int {
		return cmp.Compare(slices.Index(order, verdicts[a].Effect), slices.Index(order, verdicts[b].Effect))
	})
	for _, t := range tools {
		label := string(verdicts[t].Effect)
		if verdicts[t].Effect == effect.Read && !verdicts[t].Certain {
			label = "probably a read"
		}
		if config.Listable(t.Name) {
			w.line("#- %-*s # %s", min(width, maxNameWidth), scalar(t.Name), label)
		} else {
			w.line("# # %s (%s) cannot be listed: its name would be read as a pattern.", scalar(text.Prefix(t.Name, 200)), label)
		}
	}
}

func spelled(patterns []policy.Pattern) []string {
	names := make([]string, len(patterns))
	for i, p := range patterns {
		names[i] = config.Escape(p.Text)
	}
	return names
}

func (w *writer) opening(key string, list *policy.List) {
	switch {
	case list == nil || list.IsAll():
	case len(list.Patterns) == 0:
		w.line("%s: none", key)
	default:
		w.list(key, spelled(list.Patterns))
	}
}

func (w *writer) approval(a policy.Approval) {
	switch {
	case !a.Otherwise && a.Always != nil:
		w.list("require_approval", spelled(a.Always.Names.Patterns))
	case a.Otherwise && a.Always == nil && a.Never == nil:
		w.line("require_approval: always")
	case a.Otherwise:
		w.nested("require_approval", func() {
			w.filter("always", a.Always)
			w.filter("never", a.Never)
		})
	}
}

func (w *writer) filter(key string, f *policy.Filter) {
	if f == nil {
		return
	}
	w.nested(key, func() {
		if w.opening("tool_names", &f.Names); f.ReadOnly != nil {
			w.line("read_only: %t", *f.ReadOnly)
		}
	})
}

func (w *writer) rules(rules []policy.ToolRule) {
	if len(rules) == 0 {
		return
	}
	w.nested("tools", func() {
		for _, rule := range rules {
			w.nested(config.Escape(rule.Name.Text), func() { w.rule(rule) })
		}
	})
}

func (w *writer) rule(rule policy.ToolRule) {
	w.prose("description", rule.Description)
	w.text("effect", string(rule.Effect))
	if rule.When != nil {
		w.text("when", config.Escape(rule.When.Source))
	}
	if len(rule.Arguments) == 0 {
		return
	}
	w.nested("arguments", func() {
		for _, a := range rule.Arguments {
			limit := "{value: " + string(a.Value) + "}"
			if a.Limit != nil {
				limit = string(a.Limit.Keywords)
			} else if a.Claim != "" {
				limit = "{claim: " + strconv.Quote(a.Claim) + "}"
			}
			w.line("%s: %s", scalar(config.Escape(a.Name)), config.Escape(limit))
		}
	})
}
