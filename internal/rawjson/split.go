package rawjson

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Split is [ParseObject] for JSON that is already known to be valid. It leaps
// from quote to quote and checks nothing, so a long string costs next to
// nothing. It returns nil if v is not an object.
func Split(v jsontext.Value) Object {
	if v.Kind() != '{' {
		return nil
	}
	object := make(Object, 0, 4)
	var name jsontext.Value
	depth, start := 0, 0
	for i := 0; i < len(v); i++ {
		switch c := v[i]; {
		case c == '"':
			end := closingQuote(v, i)
			if name == nil {
				name = v[i : end+1]
			}
			i = end
		case c == ':' && depth == 1:
			start = i + 1
		case (c == ',' || c == '}') && depth == 1 && name != nil:
			object = append(object, Member{Unquote(name), bytes.Trim(v[start:i:i], " \t\r\n")})
			name = nil
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return object
}

// closingQuote returns where the string that opens at v[open] ends.
func closingQuote(v []byte, open int) int {
	for i := open; ; {
		next := bytes.IndexByte(v[i+1:], '"')
		if next < 0 {
			return len(v) - 1
		}
		i += 1 + next
		backslashes := 0
		for v[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}
