package syntax

import (
	"bytes"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/policy"
)

// Language is one of the syntaxes that [Parse] reads.
type Language uint8

// The languages. JSON may have comments and trailing commas.
const (
	YAML Language = iota
	JSON
	TOML
)

// Parse reads data in the language that the file's extension, or else its
// content, points to. A file with no value in it gives a [Null].
func Parse(file string, data []byte) (*Node, Language, *Error) {
	if offset := notText(data); offset >= 0 {
		at := (&locator{data: data, last: policy.Position{File: file}}).at(offset)
		return nil, YAML, &Error{at, "this is not UTF-8 text; save the file as UTF-8"}
	}
	start := bytes.TrimSpace(data)
	braced := bytes.HasPrefix(start, []byte("{"))
	extension := strings.ToLower(filepath.Ext(file))
	namedYAML := extension == ".yaml" || extension == ".yml"
	switch {
	case len(start) == 0:
	case extension == ".toml" || !namedYAML && !braced && hasCodexTable(data):
		root, err := parseTOML(file, data)
		return root, TOML, err
	case braced || bytes.HasPrefix(start, []byte("/")) || extension == ".json" || extension == ".jsonc":
		// YAML has braces too.
		if root, err := parseJSON(file, data); err == nil || !namedYAML {
			return root, JSON, err
		}
	}
	root, err := parseYAML(file, data)
	return root, YAML, err
}

func hasCodexTable(data []byte) bool {
	return bytes.HasPrefix(data, []byte("[mcp_servers")) || bytes.Contains(data, []byte("\n[mcp_servers"))
}

// notText returns the offset of the first NUL or invalid byte, or -1.
func notText(data []byte) int {
	for offset := 0; offset < len(data); {
		r, size := utf8.DecodeRune(data[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return offset
		}
		offset += size
	}
	return -1
}
