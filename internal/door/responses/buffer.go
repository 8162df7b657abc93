package responses

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// buffer is JSON being written. As with append, each method returns the longer buffer.
type buffer []byte

func (b buffer) raw(s string) buffer { return append(b, s...) }

func (b buffer) text(s string) buffer { return rawjson.AppendQuote(b, s) }

func (b buffer) textOrNull(s string) buffer {
	if s == "" {
		return b.raw(`null`)
	}
	return b.text(s)
}

func (b buffer) number(n int) buffer { return strconv.AppendInt(b, int64(n), 10) }

// json adds a value that someone else wrote, as valid UTF-8 and on one line, as an event must be.
func (b buffer) json(v jsontext.Value) buffer {
	if !utf8.Valid(v) {
		v = bytes.ToValidUTF8(v, []byte("\uFFFD"))
	}
	if bytes.IndexByte(v, '\n') >= 0 || bytes.IndexByte(v, '\r') >= 0 {
		v = v.Clone()
		_ = v.Compact() // it has been read as JSON before
	}
	return append(b, v...)
}

func (b buffer) jsonOr(v jsontext.Value, otherwise string) buffer {
	if rawjson.Absent(v) {
		return b.raw(otherwise)
	}
	return b.json(v)
}

// next begins an element of the array that is open.
func (b buffer) next() buffer {
	if b[len(b)-1] == '[' {
		return b
	}
	return b.raw(`,`)
}
