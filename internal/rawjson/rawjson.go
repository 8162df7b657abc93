// Package rawjson reads and edits JSON without decoding it, so that large
// integers, key order and unknown members survive a trip through the gateway.
package rawjson

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The bounds on requests and tool arguments. A value of two bytes can take a hundred once decoded.
const (
	MaxDepth  = 128
	MaxValues = 2_000_000 // the names of members included
)

// Lenient is for JSON that is relayed or displayed but decides nothing. Servers
// do cut strings in the middle of a surrogate pair.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Member is one name and value of an [Object].
type Member struct {
	Name  string
	Value jsontext.Value
}

// Object is a JSON object in its original order. Its methods never modify the
// receiver, so one Object may be shared between goroutines.
type Object []Member

// Decoder reads tokens from bytes, which it does not copy.
type Decoder struct {
	jsontext.Decoder
	input bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// NewDecoder returns a decoder of data, which the caller must release.
func NewDecoder(data []byte, opts ...json.Options) *Decoder {
	dec := decoders.Get().(*Decoder)
	dec.load(data, opts...)
	return dec
}

// Release lets go of the data, and keeps the decoder for another caller.
func (d *Decoder) Release() {
	d.load(nil)
	decoders.Put(d)
}

func (d *Decoder) load(data []byte, opts ...json.Options) {
	d.input = *bytes.NewBuffer(data)
	d.Reset(&d.input, opts...)
}

// ParseObject splits data into members, whose values alias data. Unless opts
// say otherwise, duplicate names and invalid UTF-8 are errors at any depth.
func ParseObject(data []byte, opts ...json.Options) (Object, error) {
	dec := NewDecoder(data, opts...)
	defer dec.Release()
	if open, err := dec.ReadToken(); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if open.Kind() != '{' {
		return nil, errors.New("not a JSON object")
	}
	object := make(Object, 0, 4)
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		object = append(object, Member{name, data[end-len(value) : end : end]})
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	if len(bytes.Trim(data[dec.InputOffset():], " \t\r\n")) > 0 {
		return nil, errors.New("unexpected text after the JSON object")
	}
	return object, nil
}

// Get returns the value of the named member, or nil.
func (o Object) Get(name string) jsontext.Value {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Text returns the named member if it is a string, or else "".
func (o Object) Text(name string) string { return Unquote(o.Get(name)) }

// Object returns the named member if it is an object, or else nil.
func (o Object) Object(name string) Object { return Split(o.Get(name)) }

// With returns a copy in which name has value: in place if it was there, else last.
func (o Object) With(name string, value jsontext.Value) Object {
	i := o.index(name)
	if i < 0 {
		return append(slices.Clip(o), Member{name, value})
	}
	o = slices.Clone(o)
	o[i].Value = value
	return o
}

// Without returns a copy that lacks the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Names returns the members' names in order.
func (o Object) Names() []string {
	names := make([]string, len(o))
	for i, m := range o {
		names[i] = m.Name
	}
	return names
}

// index finds the last of any duplicates, as most JSON readers do.
func (o Object) index(name string) int {
	for i := len(o) - 1; i >= 0; i-- {
		if o[i].Name == name {
			return i
		}
	}
	return -1
}

// Encode returns the object as JSON. Values are copied, not scanned again.
func (o Object) Encode() jsontext.Value { return o.Append(make([]byte, 0, o.Size())) }

// Size returns about how many bytes the object has as JSON.
func (o Object) Size() int {
	size := len("{}")
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + len(`"":,`)
	}
	return size
}

// Append appends the object as JSON.
func (o Object) Append(out []byte) []byte {
	out = append(out, '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(AppendQuote(out, m.Name), ':'), m.Value...)
	}
	return append(out, '}')
}

// Array joins values into a JSON array.
func Array(values []jsontext.Value) jsontext.Value {
	size := len("[]")
	for _, v := range values {
		size += len(v) + len(",")
	}
	out := append(make([]byte, 0, size), '[')
	for i, v := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, v...)
	}
	return append(out, ']')
}

// Quote returns s as a JSON string.
func Quote(s string) jsontext.Value { return AppendQuote(make([]byte, 0, len(s)+len(`""`)), s) }

// AppendQuote appends s as a JSON string, with U+FFFD for any invalid UTF-8.
func AppendQuote(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the error only reports that replacement
	return dst
}

// Unquote returns the text of v if it is a JSON string, or else "".
func Unquote(v jsontext.Value) string {
	if v.Kind() != '"' {
		return ""
	}
	if plain, ok := bytes.CutSuffix(v[1:], []byte(`"`)); ok && bytes.IndexByte(plain, '\\') < 0 && utf8.Valid(plain) && v[0] == '"' {
		return string(plain)
	}
	s, _ := jsontext.AppendUnquote(nil, v)            // as in AppendQuote
	return unsafe.String(unsafe.SliceData(s), len(s)) // nothing else holds s, which may be a whole request
}

// IsTrue reports whether v is the JSON value true.
func IsTrue(v jsontext.Value) bool { return v.Kind() == 't' }

// Absent reports whether v is missing or null.
func Absent(v jsontext.Value) bool { return len(v) == 0 || v.Kind() == 'n' }

// Of encodes a Go value of a type known to be encodable; it panics otherwise.
func Of(v any) jsontext.Value {
	out, err := json.Marshal(v, Lenient, json.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("rawjson: encoding %T: %v", v, err))
	}
	return out
}

// Digest returns the hex SHA-256 of v in canonical form, so that it ignores
// whitespace and key order. Numbers keep every digit.
func Digest(v jsontext.Value) string {
	canonical, _ := jsontext.AppendFormat(make([]byte, 0, 256), v, jsontext.ReorderRawObjects(true)) // v itself, if that is not JSON
	sum := sha256.Sum256(canonical)
	return string(hex.AppendEncode(make([]byte, 0, 2*sha256.Size), sum[:]))
}

// CheckDepth reports an error if data nests deeper than [MaxDepth], or holds more
// than [MaxValues]. It leaves syntax errors to whoever parses data.
func CheckDepth(data []byte) error {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth &&
		(len(data) < MaxValues || bytes.Count(data, []byte(",")) < MaxValues/2-2*MaxDepth) {
		return nil
	}
	dec := NewDecoder(data, Lenient)
	defer dec.Release()
	values := 0
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		if kind := token.Kind(); kind != '}' && kind != ']' {
			values++
		}
		if values > MaxValues {
			return fmt.Errorf("made of more than %d values", MaxValues)
		}
		if dec.StackDepth() > MaxDepth {
			return fmt.Errorf("nested more than %d levels deep", MaxDepth)
		}
	}
	return nil
}
