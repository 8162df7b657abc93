package report

import (
	"github.com/tamis-mcp/tamis/internal/check"
)

type jsonReport struct {
	Findings  []jsonFinding `json:"findings"`
	Unchecked []jsonFailure `json:"unchecked"`
}

type jsonFinding struct {
	Check     string         `json:"check"`
	Severity  check.Severity `json:"severity"`
	Server    string         `json:"server_label"`
	Profile   string         `json:"profile,omitzero"`
	Profiles  []string       `json:"profiles,omitzero"`
	Tools     []string       `json:"tools"`
	Message   string         `json:"message"`
	Hint      string         `json:"hint"`
	File      string         `json:"file"`
	Line      int            `json:"line"`
	Column    int            `json:"column"`
	EndLine   int            `json:"end_line,omitzero"`
	EndColumn int            `json:"end_column,omitzero"`
	Edit      *jsonEdit      `json:"edit,omitzero"`
}

type jsonEdit struct {
	Profile     string `json:"profile,omitzero"`
	Description string `json:"server_description"`
}

type jsonFailure struct {
	Server string `json:"server_label"`
	Error  string `json:"error"`
}

// JSON returns the value to encode for scripts.
func JSON(r *check.Report) any {
	var out jsonReport
	for _, f := range r.Findings {
		finding := jsonFinding{
			Check: f.Check, Severity: f.Severity, Server: f.Server, Profiles: f.Profiles, Tools: f.Tools,
			Message: f.Message, Hint: f.Hint, Edit: (*jsonEdit)(f.Edit),
			File: f.At.File, Line: f.At.Line, Column: f.At.Column, EndLine: f.End.Line, EndColumn: f.End.Column,
		}
		if len(f.Profiles) > 0 {
			finding.Profile = f.Profiles[0]
		}
		out.Findings = append(out.Findings, finding)
	}
	for _, s := range r.Servers {
		if s.Err != nil {
			out.Unchecked = append(out.Unchecked, jsonFailure{s.Label, s.Err.Error()})
		}
	}
	return out
}
