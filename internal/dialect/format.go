package dialect

import (
	"cmp"

	"github.com/tamis-mcp/tamis/internal/convo"
)

// FormatType returns the type of f, as Responses and Chat Completions name it.
func FormatType(f *convo.Format) string {
	if f.Schema == nil {
		return "json_object"
	}
	return "json_schema"
}

// Format writes the members that describe a json_schema format in both.
func (w *Writer) Format(f *convo.Format) {
	w.Text("name", cmp.Or(f.Name, "answer"))
	w.String("description", f.Description)
	w.Raw("schema", f.Schema)
	w.Bool("strict", f.Strict)
}
