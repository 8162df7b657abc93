package syntax

import (
	"bytes"
	"fmt"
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
	l := locator{data: data, last: policy.Position{File: file}}
	if offset := notText(data); offset >= 0 {
		return nil, YAML, &Error{l.at(offset), "this is not UTF-8 text; save the file as UTF-8"}
	}
	root, language, err := parse(file, data)
	if err == nil {
		return root, language, nil
	}
	// Text that was copied from a page fails in ways that are hard to see.
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")) {
		return nil, language, &Error{l.at(0), "the file is wrapped in a Markdown fence; remove the lines of ```"}
	}
	if offset := bytes.IndexAny(data, "\u00a0\u202f\u200b\u201c\u201d"); offset >= 0 && l.at(offset).Line <= err.At.Line {
		err.Message += fmt.Sprintf(" (line %d, column %d has a curly quote or an unusual space)", l.last.Line, l.last.Column)
	}
	return nil, language, err
}

func parse(file string, data []byte) (*Node, Language, *Error) {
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
