package policy

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/text"
)

// maxSuggestions bounds the search for nearest names, which is slow on a long
// list of mistakes against a large catalogue.
const maxSuggestions = 20

// Slip is a name or pattern in a scope that matches nothing.
type Slip struct {
	Pattern
	Key     string // the setting that holds it
	Tool    string // set if it is an argument of this tool, not a tool's name
	Nearest string
	// Closes is set where the name was meant to restrict. What it failed to
	// restrict is unknown, so the server shows no tools at all.
	Closes      bool
	FromRequest bool
}

// Problem describes the slip. Unless FromRequest, it may name a hidden tool.
func (s Slip) Problem() string {
	problem := fmt.Sprintf("%q under %s matches no tool", s.Text, s.Key)
	if s.Tool != "" {
		problem = fmt.Sprintf("%q under %s is not an argument of %s", s.Text, s.Key, s.Tool)
	}
	if s.Nearest != "" {
		problem += fmt.Sprintf("; did you mean %q?", s.Nearest)
	}
	return problem
}

// slips finds what matches nothing in scope.
func (g *Grant) slips(scope *Scope) []Slip {
	known := g.Catalog.Names()
	if scope.FromRequest {
		known = g.Names()
	}
	var slips []Slip
	look := func(key string, restricts bool, patterns ...Pattern) {
		for _, p := range patterns {
			if _, found := slices.BinarySearch(known, p.Text); found || !p.IsLiteral() && slices.ContainsFunc(known, p.Match) {
				continue
			}
			slip := Slip{Pattern: p, Key: key, Closes: restricts && p.IsLiteral(), FromRequest: scope.FromRequest}
			if slip.Closes || len(slips) < maxSuggestions {
				slip.Nearest = text.Nearest(p.Text, known)
			}
			if slips = append(slips, slip); slip.Closes && len(slips) > maxSuggestions {
				return
			}
		}
	}
	look("allowed_tools", false, scope.Allowed.Patterns...)
	look("denied_tools", !scope.Lenient, scope.Denied...)
	if always := scope.Approval.Always; always != nil {
		look("require_approval", true, always.Names.Patterns...)
	}
	if never := scope.Approval.Never; never != nil {
		look("require_approval", false, never.Names.Patterns...)
	}
	for _, rule := range scope.Rules {
		look("tools", true, rule.Name)
		slips = append(slips, g.argumentSlips(rule)...)
	}
	return slips
}

// argumentSlips finds the limited arguments that none of the rule's tools takes.
func (g *Grant) argumentSlips(rule ToolRule) []Slip {
	if len(rule.Arguments) == 0 {
		return nil
	}
	var shapes []shape
	for _, t := range g.Catalog.Tools {
		if rule.Name.Match(t.Name) {
			shapes = append(shapes, shapeOf(t.InputSchema))
		}
	}
	var slips []Slip
	for _, a := range rule.Arguments {
		if name, declared := a.undeclared(shapes); name != "" {
			slips = append(slips, Slip{
				Pattern: Pattern{name, a.At}, Key: "arguments", Tool: rule.Name.Text,
				Nearest: text.Nearest(name, declared), Closes: true,
			})
		}
	}
	return slips
}

// undeclared returns a name in the rule that fits none of the tools, and the
// names that they declare in its place; or "".
func (r *ArgumentRule) undeclared(tools []shape) (name string, declared []string) {
	taken := len(tools) == 0 // the rule's tool is the slip then
	for _, tool := range tools {
		if !tool.declares(r.Name) {
			declared = append(declared, tool.names()...)
			continue
		}
		taken = true
		if r.Limit == nil {
			continue
		}
		if inner, others := undeclared(shapeOf(r.Limit.Keywords), tool.property(r.Name)); inner != "" {
			return inner, others
		}
	}
	if taken {
		return "", nil
	}
	return r.Name, declared
}

// undeclared returns a property that limit names, at any depth, where the server
// declares others but not that one, and those others; or "".
func undeclared(limit, published shape) (string, []string) {
	if limit == nil || published == nil {
		return "", nil
	}
	declared := published.names()
	for _, name := range limit.names() {
		if len(declared) > 0 && !published.declares(name) {
			return name, declared
		}
		if inner, others := undeclared(limit.property(name), published.property(name)); inner != "" {
			return inner, others
		}
	}
	return undeclared(limit.items(), published.items())
}
