package text

import (
	"bytes"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile returns a file's text, after [Decode].
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return Decode(data), err
}

// Decode returns a copy of data with no byte order mark, in UTF-8 if the mark said UTF-16.
func Decode(data []byte) []byte {
	out, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad input becomes U+FFFD, not an error
	return out
}

// Locate returns the line and the column of a byte, counting characters from 1.
func Locate(data []byte, offset int64) (line, column int) {
	before := data[:min(offset, int64(len(data)))]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
}

// JSONFault says where data stops being JSON, and what to do about it. It
// returns no problem if err is not that of decoding such data.
func JSONFault(data []byte, err error) (offset int64, problem string) {
	fault, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return 0, ""
	}
	offset = min(fault.ByteOffset, int64(len(data)))
	before, rest := bytes.TrimRight(data[:offset], " \t\r\n"), data[offset:]
	if bytes.HasSuffix(before, []byte(",")) && bytes.IndexAny(rest, "]}") == 0 {
		offset = int64(len(before) - 1)
		rest = data[offset:]
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		problem = "it ends early; close every quote and bracket"
	case bytes.HasPrefix(rest, []byte("```")):
		problem = "this is a Markdown fence; remove the lines of ```"
	case bytes.HasPrefix(rest, []byte("/")), bytes.HasPrefix(rest, []byte("#")):
		problem = "it cannot hold a comment; remove it"
	case bytes.HasPrefix(rest, []byte(",")):
		problem = "this comma separates nothing; remove it"
	default:
		problem = fault.Err.Error() + "; check the quotes, commas and brackets"
	}
	return offset, "invalid JSON: " + problem
}
