package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// refusals collects those of one server.
type refusals struct {
	server string
	list   []error
}

func (r *refusals) add(at policy.Position, format string, args ...any) {
	r.list = append(r.list, &Refusal{at, r.server, fmt.Sprintf(format, args...)})
}

// connectionRefusals are those that hold whatever tools the server has.
func (t Target) connectionRefusals(s Server) []error {
	if s.Refusal != nil {
		return []error{&Refusal{s.Scope.At, s.Label, s.Refusal.Error()}}
	}
	r := refusals{server: s.Label}
	if s.Command.IsSet() {
		r.add(s.Scope.At, "it is started by a command, and %s reaches only URLs", t.vendor)
	}
	if _, headers := credentials(s.Server); !t.headers && len(headers) > 0 {
		r.add(s.Scope.At, "%s sends a bearer token and no other headers, so it would lose %s", t.vendor, strings.Join(names(headers), ", "))
	}
	switch {
	case s.Pins == nil:
	case len(s.Pins.Approved.Tools) == 0:
		r.add(s.Pins.At, "the lock approves none of its tools, and %s would show them; run `tamis lock` to review them, or pass --ignore-lock", t.vendor)
	default:
		r.add(s.Pins.At, "the lock pins its definitions, and %s would show whatever the server publishes; --ignore-lock accepts that", t.vendor)
	}
	return r.list
}

func (t Target) urlProblem(raw string) string {
	switch u, err := netguard.ParseURL(raw); {
	case err != nil:
		return fmt.Sprintf("its server_url cannot be used: %v", err)
	case netguard.CheckHost(u) != nil:
		return fmt.Sprintf("its server_url is a private address, which %s cannot reach", t.vendor)
	case u.Scheme != "https" && !t.plainHTTP:
		return fmt.Sprintf("its server_url is not https, which %s requires", t.vendor)
	}
	return ""
}

// scopeRefusals are the limits that the target would lose. Without a grant, any tool may be visible.
func (t Target) scopeRefusals(s Server) []error {
	r := refusals{server: s.Label}
	for _, scope := range s.scopes() {
		for _, rule := range scope.Rules {
			if s.Grant == nil || slices.ContainsFunc(s.Grant.Names(), rule.Name.Match) {
				t.refuseRule(&r, rule)
			}
		}
	}
	if s.Grant == nil {
		return r.list
	}
	if at, asks := approvalAt(s); asks && !t.asks {
		r.add(at, "require_approval would be lost, since %s runs every call without asking", t.vendor)
	}
	switch slip := s.Grant.Closed(); {
	case slip != nil:
		r.add(slip.At, "it is closed: %s", slip.Problem())
	case len(s.Grant.Tools) == 0 && !allowsAll(s.scopes()) && !t.saysNone:
		r.add(emptiedAt(s), "no tool is allowed, and %s may read an empty allowed_tools as every tool", t.vendor)
	}
	return r.list
}

func (t Target) refuseRule(r *refusals, rule policy.ToolRule) {
	for _, argument := range rule.Arguments {
		r.add(argument.At, "%s cannot limit arguments, so the rule on %s of %s would be lost", t.vendor, argument.Name, rule.Name.Text)
	}
	if rule.When != nil {
		r.add(rule.When.At, "%s cannot test a call, so the when of %s would be lost", t.vendor, rule.Name.Text)
	}
	if rule.Description != "" {
		r.add(rule.Name.At, "%s shows the server's own text, so the description of %s would be lost", t.vendor, rule.Name.Text)
	}
}

// approvalAt returns a setting under which some call waits for a person.
func approvalAt(s Server) (at policy.Position, found bool) {
	for _, tool := range s.Grant.Tools {
		if tool.Admission.Outcome == policy.Ask {
			return tool.Admission.At, true
		}
	}
	for _, scope := range s.scopes() {
		if scope.Approval.Otherwise && allowsAll(s.scopes()) {
			return scope.Approval.At, true
		}
	}
	return at, false
}

// emptiedAt returns the narrowest list, or else the server's entry.
func emptiedAt(s Server) policy.Position {
	for _, scope := range slices.Backward(s.scopes()) {
		if !scope.Allowed.IsAll() {
			return scope.Allowed.At
		}
	}
	return s.Scope.At
}
