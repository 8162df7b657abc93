package mcpwire

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const annotation = "x-mcp-header"

// ParamHeaders are the arguments of a tool that travel as Mcp-Param-* headers
// as well as in the body.
type ParamHeaders []paramHeader

type paramHeader struct {
	name string   // canonical, with its prefix
	path []string // of property names
}

// ParseParamHeaders reads the x-mcp-header annotations of an input schema. It
// is cheap when there are none. A modern HTTP client drops a tool that fails it.
func ParseParamHeaders(schema jsontext.Value) (ParamHeaders, error) {
	if !bytes.Contains(schema, []byte(annotation)) {
		return nil, nil
	}
	if err := rawjson.CheckDepth(schema); err != nil {
		return nil, err
	}
	var headers ParamHeaders
	if err := headers.collect(schema, nil, true); err != nil {
		return nil, fmt.Errorf("%s %w", annotation, err)
	}
	return headers, nil
}

// collect walks a schema; direct says that only "properties" keys led to it.
func (p *ParamHeaders) collect(schema jsontext.Value, path []string, direct bool) error {
	if !bytes.Contains(schema, []byte(annotation)) {
		return nil
	}
	for _, element := range rawjson.Elements(schema) {
		if err := p.collect(element, path, false); err != nil {
			return err
		}
	}
	keywords, _ := rawjson.ParseObject(schema, rawjson.Lenient) // anything else has no keywords
	for _, keyword := range keywords {
		var err error
		switch keyword.Name {
		case annotation:
			err = p.add(keywords, path, direct)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for _, child := range keywords.Object(keyword.Name) {
				if err == nil {
					err = p.collect(child.Value, append(slices.Clip(path), child.Name), direct && keyword.Name == "properties")
				}
			}
		case "const", "default", "enum", "examples": // data, not schemas
		default:
			err = p.collect(keyword.Value, path, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *ParamHeaders) add(property rawjson.Object, path []string, direct bool) error {
	suffix := property.Text(annotation)
	name := http.CanonicalHeaderKey(HeaderParamPrefix + suffix)
	switch {
	case !httpguts.ValidHeaderFieldName(suffix):
		return fmt.Errorf("%q is not a valid header name", suffix)
	case !direct || len(path) == 0:
		return fmt.Errorf(`%q is not on a property reached through "properties" alone`, suffix)
	case !mirrorable(property.Get("type")):
		return fmt.Errorf("%q is not on a string, integer or boolean", suffix)
	case slices.ContainsFunc(*p, func(h paramHeader) bool { return h.name == name }):
		return fmt.Errorf("%q is used twice", suffix)
	}
	*p = append(*p, paramHeader{name, path})
	return nil
}

// mirrorable reports whether a "type" keyword names one primitive, perhaps nullable.
func mirrorable(keyword jsontext.Value) bool {
	types := slices.DeleteFunc(rawjson.Elements(keyword), func(t jsontext.Value) bool { return rawjson.Unquote(t) == "null" })
	if len(types) == 1 {
		keyword = types[0]
	}
	return slices.Contains([]string{"string", "integer", "boolean"}, rawjson.Unquote(keyword))
}

// Set mirrors arguments in h.
func (p ParamHeaders) Set(h http.Header, arguments jsontext.Value) {
	for header, value := range p.values(arguments) {
		if text, ok := headerText(value); ok {
			h[header] = []string{wrap(text)}
		}
	}
}

// Check holds h against arguments.
func (p ParamHeaders) Check(h http.Header, arguments jsontext.Value) *Error {
	for header, value := range p.values(arguments) {
		if rawjson.Absent(value) && len(h[header]) == 0 {
			continue
		}
		want, mirrored := headerText(value)
		err := checkHeader(h, header, func(sent string) bool {
			got, ok := unwrap(sent)
			if ok && value.Kind() == '0' {
				got, ok = integerText(jsontext.Value(got))
			}
			return ok && mirrored && got == want
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// values yields each header's name and its argument, which may be absent.
func (p ParamHeaders) values(arguments jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if len(p) == 0 {
			return
		}
		root, _ := rawjson.ParseObject(arguments, rawjson.Lenient) // anything else has no members
		for _, header := range p {
			parent, last := root, len(header.path)-1
			for _, name := range header.path[:last] {
				parent = parent.Object(name)
			}
			if !yield(header.name, parent.Get(header.path[last])) {
				return
			}
		}
	}
}

func headerText(value jsontext.Value) (string, bool) {
	switch value.Kind() {
	case '"':
		return rawjson.Unquote(value), true
	case 't', 'f':
		return string(value), true
	default:
		return integerText(value)
	}
}

// integerText returns the plain spelling of an integer that every parser reads alike.
func integerText(value jsontext.Value) (string, bool) {
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil || !value.IsValid() || n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
		return "", false
	}
	return strconv.FormatInt(int64(n), 10), true
}
