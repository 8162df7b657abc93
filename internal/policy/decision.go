package policy

import (
	"fmt"
	"strings"
)

// Position is a place in a file. Lines and columns count characters from 1. The
// zero value stands for a setting that came from a request or from code.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", or as much of it as is known.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Outcome is what happens to a call. The zero value denies.
type Outcome uint8

// The outcomes, from the strictest.
const (
	Deny Outcome = iota
	Ask
	Allow
)

func (o Outcome) String() string { return [...]string{"deny", "ask", "allow"}[o] }

// Decision is an outcome and the rule behind it. The zero value denies.
type Decision struct {
	Outcome Outcome
	Rule    Rule
	At      Position
	Reason  string // a clause, such as "it is not on the list"
}

// Rule names what decided. The audit log stores these words.
type Rule string

// The rules. Those that a key of tamis.yaml sets are spelled as that key.
const (
	RuleNoList      Rule = "no_list"
	RuleAllowed     Rule = "allowed_tools"
	RuleDenied      Rule = "denied_tools"
	RuleReadOnly    Rule = "read_only"
	RuleApproval    Rule = "require_approval"
	RuleArguments   Rule = "arguments"
	RuleWhen        Rule = "when"
	RuleLock        Rule = "lock"
	RuleSchema      Rule = "schema"
	RuleClosed      Rule = "server_closed"
	RuleUnknownTool Rule = "unknown_tool"
)

// Caller is who a request comes from. The zero value may do nothing.
type Caller struct {
	// Operator is set for TAMIS_API_KEY, for loopback where no key is
	// configured, and for the command line. No profile narrows it.
	Operator bool
	Profile  string
	// Subject tells a profile's users apart: an OIDC subject, or "" for a key.
	Subject string
	Claims  map[string]any
}

// Operator returns the caller that no profile narrows.
func Operator() Caller { return Caller{Operator: true} }

// Owner identifies the caller in stored responses and approvals.
func (c Caller) Owner() string {
	if c.Operator {
		return "operator"
	}
	return fmt.Sprintf("profile %q %q", c.Profile, c.Subject)
}

// Claim returns the claim with this name, or at this dotted path, or nil.
func (c Caller) Claim(name string) any {
	if value, ok := c.Claims[name]; ok {
		return value
	}
	var value any = c.Claims
	for key := range strings.SplitSeq(name, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}
