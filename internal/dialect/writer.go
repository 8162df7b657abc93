// Package dialect holds what the codecs of the model APIs share. A codec writes
// a [convo.Request] and reads the reply into a [Reply]; none does any I/O.
package dialect

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Writer appends JSON, placing the commas. Unlike a jsontext.Encoder it does not
// scan raw values again, and schemas are most of a request.
//
// Each method takes a member's name, which is "" for an element of an array.
// Those that write a value write nothing if it is empty, nil or zero, except Text.
type Writer struct{ buf []byte }

// NewWriter returns a Writer with about enough room for req.
func NewWriter(req *convo.Request) *Writer {
	const framing = 96
	size := 4*framing + len(req.Instructions) + convo.Size(req.Items)
	for _, f := range req.Functions {
		size += framing + len(f.Name) + len(f.Description) + len(f.Parameters)
	}
	return &Writer{make([]byte, 0, size+size/8)}
}

// Bytes returns what has been written.
func (w *Writer) Bytes() []byte { return w.buf }

func (w *Writer) begin(name string) {
	if n := len(w.buf); n > 0 && w.buf[n-1] != '{' && w.buf[n-1] != '[' {
		w.buf = append(w.buf, ',')
	}
	if name != "" {
		w.buf = append(rawjson.AppendQuote(w.buf, name), ':')
	}
}

// Object writes an object, whose members fill writes.
func (w *Writer) Object(name string, fill func()) { w.nest(name, '{', fill, '}') }

// Array writes an array, whose elements fill writes.
func (w *Writer) Array(name string, fill func()) { w.nest(name, '[', fill, ']') }

func (w *Writer) nest(name string, opening byte, fill func(), closing byte) {
	w.begin(name)
	w.buf = append(w.buf, opening)
	fill()
	w.buf = append(w.buf, closing)
}

// Text writes a string, even an empty one.
func (w *Writer) Text(name, s string) {
	w.begin(name)
	w.buf = rawjson.AppendQuote(w.buf, s)
}

// String writes a string.
func (w *Writer) String(name, s string) {
	if s != "" {
		w.Text(name, s)
	}
}

// Strings writes an array of strings.
func (w *Writer) Strings(name string, list []string) {
	if len(list) > 0 {
		w.Raw(name, rawjson.Of(list))
	}
}

// Raw writes a value that is known to be JSON.
func (w *Writer) Raw(name string, v jsontext.Value) {
	if len(v) > 0 {
		w.begin(name)
		w.buf = append(w.buf, v...)
	}
}

// Members writes the members of o.
func (w *Writer) Members(o rawjson.Object) {
	for _, m := range o {
		if m.Name != "" {
			w.Raw(m.Name, m.Value)
		}
	}
}

// Int writes an integer.
func (w *Writer) Int(name string, n int) {
	if n != 0 {
		w.begin(name)
		w.buf = strconv.AppendInt(w.buf, int64(n), 10)
	}
}

// Float writes a finite number.
func (w *Writer) Float(name string, f *float64) {
	if f != nil {
		w.begin(name)
		w.buf = strconv.AppendFloat(w.buf, *f, 'g', -1, 64)
	}
}

// Bool writes a boolean.
func (w *Writer) Bool(name string, b *bool) {
	if b != nil {
		w.begin(name)
		w.buf = strconv.AppendBool(w.buf, *b)
	}
}

// Flag writes true.
func (w *Writer) Flag(name string, set bool) {
	if set {
		w.Bool(name, &set)
	}
}
