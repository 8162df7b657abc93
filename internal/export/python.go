package export

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
)

// writePython relies on every escape of strconv.Quote meaning the same in Python.
func writePython(entries []entry) []byte {
	out := []byte("from xai_sdk.tools import mcp\n\ntools = [\n")
	for _, e := range entries {
		out = append(out, "    mcp(\n"...)
		for _, m := range (object{
			{"server_label", e.label},
			{"server_url", e.url},
			{"server_description", e.description},
			{"allowed_tool_names", e.list()},
			{"authorization", e.token},
			{"extra_headers", e.headers},
		}).filled() {
			out = fmt.Appendf(out, "        %s=%s,\n", m.name, python(m.value))
		}
		out = append(out, "    ),\n"...)
	}
	if bytes.Contains(out, []byte("os.environ")) {
		out = append([]byte("import os\n\n"), out...)
	}
	return append(out, "]\n"...)
}

func python(value any) string {
	const item, end = "\n            ", "\n        "
	var pieces []string
	switch value := value.(type) {
	case setting:
		for _, part := range config.Parts(string(value)) {
			pieces = append(pieces, pythonPart(part))
		}
		return strings.Join(pieces, " + ")
	case []string:
		for _, s := range value {
			pieces = append(pieces, item+strconv.Quote(s)+",")
		}
		return "[" + strings.Join(pieces, "") + end + "]"
	case object:
		for _, m := range value {
			pieces = append(pieces, item+strconv.Quote(m.name)+": "+python(m.value)+",")
		}
		return "{" + strings.Join(pieces, "") + end + "}"
	default:
		return fmt.Sprintf("%q", value)
	}
}

func pythonPart(part config.Part) string {
	switch {
	case part.Variable == "":
		return strconv.Quote(part.Text)
	case part.Optional:
		return fmt.Sprintf("(os.environ.get(%q) or %q)", part.Variable, part.Text)
	default:
		return fmt.Sprintf("os.environ[%q]", part.Variable)
	}
}
