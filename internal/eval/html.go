package eval

import (
	_ "embed" // for the page
	"html/template"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/tamis-mcp/tamis/internal/text"
)

//go:embed report.html
var page string

// WriteHTML writes the report as one page, which runs no script and fetches nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	mostTokens := 1
	for _, result := range r.Setups {
		mostTokens = max(mostTokens, result.InputTokens)
	}
	percent := func(share float64) float64 { return math.Round(1000*share) / 10 }
	t, err := template.New("report").Funcs(template.FuncMap{
		"percent":    percent,
		"tokenShare": func(tokens int) float64 { return percent(float64(tokens) / float64(mostTokens)) },
		"number":     func(n int) string { return humanize.Comma(int64(n)) },
		"line":       func(s string) string { return text.Line(s, 500) },
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, r)
}
