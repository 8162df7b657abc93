package report

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tamis-mcp/tamis/internal/check"
)

// GitHub returns the workflow commands that annotate a pull request.
func GitHub(r *check.Report) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "::%s ", strings.Replace(string(f.Severity), string(check.Note), "notice", 1))
		if f.At.Line > 0 {
			fmt.Fprintf(&b, "file=%s,line=%d,", property.Replace(filepath.ToSlash(filepath.Clean(f.At.File))), f.At.Line)
		}
		switch { // GitHub takes columns only within one line
		case f.End.Line > f.At.Line:
			fmt.Fprintf(&b, "endLine=%d,", f.End.Line)
		case f.End.Line > 0:
			fmt.Fprintf(&b, "col=%d,endColumn=%d,", f.At.Column, f.End.Column)
		}
		fmt.Fprintf(&b, "title=%s::%s\n", f.Check, data.Replace(whole(f)))
	}
	for _, err := range r.Failures() {
		fmt.Fprintf(&b, "::error title=tamis check::%s\n", data.Replace(line(err.Error())))
	}
	return b.String()
}
