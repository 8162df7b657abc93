package tamis

import (
	"context"
	"errors"
	"fmt"
)

// Finding is a fault that a check found. The checks are those of tamis check.
type Finding struct {
	Check    string // such as "overpromise"
	Severity string // "error", "warning" or "note"
	Server   string
	Tools    []string // those in question
	Message  string
	Hint     string // what to do about it

	// File is empty for a setting that came from an [MCP].
	File         string
	Line, Column int
}

func (f Finding) String() string {
	return fmt.Sprintf("%s: server %q: %s [%s]", f.Severity, f.Server, f.Message, f.Check)
}

// Check reports where a description and its list disagree, and what else a model
// would trip over. Given no servers it checks the config, profiles included. It
// uses no model and calls no tool. If some servers cannot be listed, the others'
// findings come with the error.
func (g *Gateway) Check(ctx context.Context, servers ...MCP) ([]Finding, error) {
	wanted, err := translate(servers)
	if err != nil {
		return nil, err
	}
	report, err := g.core.Check(ctx, g.caller, wanted...)
	if err != nil {
		return nil, err
	}
	findings := make([]Finding, len(report.Findings))
	for i, f := range report.Findings {
		findings[i] = Finding{
			Check: f.Check, Severity: string(f.Severity), Server: f.Server, Tools: f.Tools, Message: f.Message, Hint: f.Hint,
			File: f.At.File, Line: f.At.Line, Column: f.At.Column,
		}
	}
	return findings, errors.Join(report.Failures()...)
}
