package audit

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// formatVersion changes only if a member is renamed or given another meaning.
const formatVersion = 1

// Models choose names and arguments, so their share of a record is bounded.
const (
	maxNameBytes     = 256
	maxReasonBytes   = 1 << 10
	maxArgumentBytes = 64 << 10
)

// Call is an attempt to use a tool, and what the gate decided.
type Call struct {
	Caller       policy.Caller
	Server, Tool string
	Arguments    jsontext.Value // as received: not necessarily JSON
	Decision     policy.Decision
	Approval     string // the id under which the call is asked or was approved
}

// Status is how a call ended.
type Status string

// The ways to end.
const (
	OK        Status = "ok"
	ToolError Status = "tool_error" // the server answered with isError
	Failed    Status = "failed"     // a protocol error, or the call was never sent
	Unknown   Status = "unknown"    // it may have run, and no answer came
)

// Outcome is what became of an allowed call.
type Outcome struct {
	Status      Status
	ResultBytes int
}

// Record is one line of the log. The one before a call has a Decision, and the
// one after it an Outcome.
type Record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Call    string    `json:"call"`    // pairs the two records
	Profile string    `json:"profile"` // "" for the operator
	Subject string    `json:"subject,omitzero"`
	Server  string    `json:"server_label"`
	Tool    string    `json:"tool"`

	Decision string      `json:"decision,omitzero"` // a [policy.Outcome]
	Rule     policy.Rule `json:"rule,omitzero"`
	RuleAt   string      `json:"rule_at,omitzero"` // file:line
	Approval string      `json:"approval,omitzero"`
	Digest   string      `json:"arguments_sha256,omitzero"`

	// These are set only if the operator asks for values.

	Arguments     jsontext.Value `json:"arguments,omitzero"`
	ArgumentsText string         `json:"arguments_text,omitzero"` // their start, if too long or not JSON
	Reason        string         `json:"reason,omitzero"`         // may quote them

	Outcome     Status  `json:"outcome,omitzero"`
	DurationMS  float64 `json:"duration_ms,omitzero"`
	ResultBytes int     `json:"result_bytes,omitzero"`
}

// Entry ties the record after a call to the one before it.
type Entry struct {
	call, profile, subject, server, tool string
	started                              time.Time
}

// record returns the members that both records have.
func (e Entry) record(now time.Time) Record {
	return Record{
		Version: formatVersion, Time: now.UTC(), Call: e.call,
		Profile: e.profile, Subject: e.subject, Server: e.server, Tool: e.tool,
	}
}

func (r *Record) setDecision(c Call) {
	r.Decision, r.Rule = c.Decision.Outcome.String(), c.Decision.Rule
	r.RuleAt = c.Decision.At.File
	if line := c.Decision.At.Line; line > 0 {
		r.RuleAt += ":" + strconv.Itoa(line)
	}
	r.Approval = text.Clip(c.Approval, maxNameBytes)
	r.Digest = rawjson.Digest(c.Arguments)
}

func (r *Record) setValues(c Call) {
	r.Reason = text.Clip(c.Decision.Reason, maxReasonBytes)
	if args := c.Arguments; len(args) <= maxArgumentBytes && args.IsValid() && rawjson.CheckDepth(args) == nil {
		r.Arguments = args.Clone() // subscribers keep the record
	} else {
		r.ArgumentsText = text.Clip(string(args[:min(len(args), maxArgumentBytes+1)]), maxArgumentBytes)
	}
}
