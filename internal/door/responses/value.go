package responses

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	maxElements = 100_000 // of any one array
	maxQuoted   = 100     // of a caller's own word, in an error
)

// value is a part of a request that knows where it stands. Reading it as the
// wrong type records an error that names the place, and gives the zero value, as
// reading null or a missing member does. Only a request's first error is kept.
type value struct {
	raw    jsontext.Value
	err    *error
	parent *value
	name   string // in an object
	index  int    // in an array
}

// object is a value with its members.
type object struct {
	*value
	members rawjson.Object
}

// parseBody holds the whole body to strict JSON, so nothing after it needs to.
func parseBody(body []byte) (object, error) {
	if err := rawjson.CheckDepth(body); err != nil {
		return object{}, fault.New(fault.Invalid, "the request is %v", err)
	}
	members, err := rawjson.ParseObject(body)
	if err == nil {
		return object{&value{raw: body, err: new(error)}, members}, nil
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return object{}, fault.New(fault.Invalid, `the request must be one JSON object, such as {"model":"...","input":"..."}`)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return object{}, fault.Field(pathOf(syntax.JSONPointer), "is given twice; keep one")
	}
	cause := syntax.Err
	if errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errors.New("it ends too soon")
	}
	invalid := fault.New(fault.Invalid, "the request is not valid JSON at byte %d: %v", syntax.ByteOffset, cause)
	invalid.Field = pathOf(syntax.JSONPointer)
	return object{}, invalid
}

func pathOf(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			fmt.Fprintf(&path, "[%s]", token)
		} else {
			path.WriteString("." + text.Prefix(token, maxQuoted))
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// path is as in tools[0].allowed_tools.
func (v value) path() string {
	switch {
	case v.parent == nil:
		return ""
	case v.parent.raw.Kind() == '[':
		return v.parent.path() + "[" + strconv.Itoa(v.index) + "]"
	}
	return strings.TrimPrefix(v.parent.path()+"."+text.Prefix(v.name, maxQuoted), ".")
}

func (v value) refuse(format string, args ...any) {
	if !v.failed() {
		*v.err = fault.Field(v.path(), format, args...)
	}
}

func (v value) failed() bool { return *v.err != nil }

func (v value) absent() bool { return rawjson.Absent(v.raw) }

func (v value) required() value {
	if v.absent() {
		v.refuse("is required")
	}
	return v
}

// is reports whether v is of the kind, and refuses any other but null.
func (v value) is(kind jsontext.Kind, what string) bool {
	if v.raw.Kind() != kind && !v.absent() {
		v.refuse("must be %s", what)
	}
	return v.raw.Kind() == kind
}

func (v value) text() string {
	v.is('"', "a string")
	return rawjson.Unquote(v.raw)
}

// word reads a string that must be there, and not empty.
func (v value) word() string {
	word := v.required().text()
	if word == "" {
		v.refuse("must not be empty")
	}
	return word
}

func (v value) oneOf(words ...string) string {
	word := rawjson.Unquote(v.raw)
	if !v.absent() && !slices.Contains(words, word) {
		v.refuse(`must be one of "%s"`, strings.Join(words, `", "`))
	}
	return word
}

func (v value) flag() *bool {
	if v.raw.Kind() == 'f' || v.is('t', "true or false") {
		return new(rawjson.IsTrue(v.raw))
	}
	return nil
}

func (v value) isTrue() bool { return v.raw.Kind() != 'f' && v.is('t', "true or false") }

func (v value) number(least, most float64) *float64 {
	n, err := strconv.ParseFloat(string(v.raw), 64)
	if err != nil || n < least || n > most {
		v.refuse("must be a number from %v to %v", least, most)
	}
	return &n
}

func (v value) integer() int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(string(v.raw), ".0"), 10, 64)
	if err != nil {
		v.refuse("must be a whole number")
	}
	return n
}

// count reads a limit, for which the loop takes 0 to mean none.
func (v value) count() int {
	n := v.integer()
	if n < 1 {
		v.refuse("must be at least 1; leave it out for no limit")
	}
	return int(min(n, 1<<31-1))
}

func (v value) texts() []string {
	var texts []string
	for element := range v.elements() {
		texts = append(texts, element.word())
	}
	return texts
}

// elements stops at the request's first error.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.is('[', "an array") {
			return
		}
		for i, raw := range rawjson.Each(v.raw) {
			if i == maxElements {
				v.refuse("has more than %d elements", maxElements)
			}
			if v.failed() || !yield(value{raw: raw, err: v.err, parent: &v, index: i}) {
				return
			}
		}
	}
}

func (v value) object() object {
	o := object{value: &v}
	if v.is('{', "an object") {
		o.members = rawjson.Split(v.raw)
	}
	return o
}

// schema returns a JSON Schema as it was written, or nil.
func (v value) schema() jsontext.Value {
	if v.is('{', "a JSON Schema, as an object") {
		return v.raw
	}
	return nil
}

func (o object) get(name string) value {
	return o.at(rawjson.Member{Name: name, Value: o.members.Get(name)})
}

func (o object) at(m rawjson.Member) value {
	return value{raw: m.Value, err: o.err, parent: o.value, name: m.Name}
}

// only refuses any member but these.
func (o object) only(names ...string) object {
	for _, m := range o.members {
		if !o.failed() && !rawjson.Absent(m.Value) && !slices.Contains(names, m.Name) {
			o.at(m).refuse("is not a known field%s", text.DidYouMean(m.Name, names))
		}
	}
	return o
}
