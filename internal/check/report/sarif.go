package report

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/check"
)

type object = map[string]any

// SARIF returns the value to encode as a SARIF 2.1.0 log. version is that of Tamis.
func SARIF(r *check.Report, version string) any {
	checks := check.All()
	var rules, results, failures []object
	for _, c := range checks {
		rules = append(rules, object{"id": c.Name, "shortDescription": message(c.Doc), "defaultConfiguration": object{"level": c.Severity}})
	}
	for _, f := range r.Findings {
		results = append(results, object{
			"ruleId": f.Check, "ruleIndex": slices.IndexFunc(checks, func(c check.Check) bool { return c.Name == f.Check }),
			"level": f.Severity, "message": message(whole(f)), "locations": locations(f),
			"properties": object{"server_label": f.Server, "profiles": f.Profiles, "tools": f.Tools},
		})
	}
	for _, err := range r.Failures() {
		failures = append(failures, object{"level": check.Error, "message": message(line(err.Error()))})
	}
	return object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "tamis", "version": version, "rules": rules}},
			"invocations": []object{{"executionSuccessful": len(failures) == 0, "toolExecutionNotifications": failures}},
			"columnKind":  "unicodeCodePoints",
			"results":     results,
		}},
	}
}

// message escapes what a viewer would take for a link or a placeholder.
func message(s string) object {
	return object{"text": strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(s)}
}

func locations(f check.Finding) []object {
	if f.At.Line == 0 {
		return nil
	}
	region := object{"startLine": f.At.Line, "startColumn": f.At.Column}
	if f.End.Line > 0 {
		region["endLine"], region["endColumn"] = f.End.Line, f.End.Column
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(f.At.File))}
	if filepath.IsAbs(f.At.File) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return []object{{"physicalLocation": object{"artifactLocation": object{"uri": uri.String()}, "region": region}}}
}
