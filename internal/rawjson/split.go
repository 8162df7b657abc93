package rawjson

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Split returns the members of v, which alias it, or nil if it is not an object.
// It accepts what [ParseObject] does under [Lenient] and is several times faster,
// but says nothing about a fault.
func Split(v jsontext.Value) Object {
	members, _ := SplitTwice(v, "")
	return members
}

// SplitTwice is [Split] for v and, in the same scan, for its member of that name.
func SplitTwice(v jsontext.Value, name string) (outer, inner Object) {
	s := scanner(v)
	if outer, inner, end := s.members(s.space(0), 1, name); s.space(end) == len(v) {
		return outer, inner
	}
	return nil, nil
}

// Elements returns the elements of v, which alias it, or nil if it is not an array.
func Elements(v jsontext.Value) []jsontext.Value {
	s, elements := scanner(v), []jsontext.Value{}
	end := s.elements(s.space(0), func(_ int, element jsontext.Value) bool {
		elements = append(elements, element)
		return true
	})
	if s.space(end) != len(v) {
		return nil
	}
	return elements
}

// Each is [Elements] for an array that is known to be valid, and may be too long to list.
func Each(v jsontext.Value) iter.Seq2[int, jsontext.Value] {
	return func(yield func(int, jsontext.Value) bool) { scanner(v).elements(scanner(v).space(0), yield) }
}

// scanner checks the syntax of JSON. Each method takes the offset at which
// something begins and returns that of what follows it. After a fault the offset
// is malformed, which every method passes on.
type scanner []byte

const (
	malformed  = -1
	maxNesting = 10_000 // as in jsontext
)

func (s scanner) members(i, depth int, descend string) (members, inner Object, end int) {
	if s.at(i) != '{' {
		return nil, nil, malformed
	}
	members = make(Object, 0, 4)
	i, more := s.open(i, '}')
	for more {
		nameEnd := s.text(i)
		start := s.colon(nameEnd)
		if start < 0 {
			return nil, nil, malformed
		}
		name := Unquote(jsontext.Value(s[i:nameEnd]))
		switch {
		case name != descend || name == "":
			end = s.value(start, depth)
		case s.at(start) == '{':
			inner, _, end = s.members(start, depth+1, "")
		default:
			inner, end = nil, s.value(start, depth)
		}
		if end < 0 {
			return nil, nil, malformed
		}
		members = append(members, Member{name, jsontext.Value(s[start:end:end])})
		i, more = s.next(end, '}')
	}
	return members, inner, i
}

func (s scanner) elements(i int, yield func(int, jsontext.Value) bool) int {
	if s.at(i) != '[' {
		return malformed
	}
	i, more := s.open(i, ']')
	for n := 0; more; n++ {
		end := s.value(i, 1)
		if end < 0 || !yield(n, jsontext.Value(s[i:end:end])) {
			return malformed
		}
		i, more = s.next(end, ']')
	}
	return i
}

// value passes over one that lies within depth others.
func (s scanner) value(i, depth int) int {
	switch c := s.at(i); c {
	case '"':
		return s.text(i)
	case '{', '[':
		if depth >= maxNesting {
			return malformed
		}
		closing := c + ('}' - '{')
		i, more := s.open(i, closing)
		for more {
			if c == '{' {
				i = s.colon(s.text(i))
			}
			i, more = s.next(s.value(i, depth+1), closing)
		}
		return i
	case 't':
		return s.word(i, "true")
	case 'f':
		return s.word(i, "false")
	case 'n':
		return s.word(i, "null")
	}
	return s.number(i)
}

// open enters an object or an array, and passes right over an empty one.
func (s scanner) open(i int, closing byte) (_ int, more bool) {
	if i = s.space(i + 1); s.at(i) == closing {
		return i + 1, false
	}
	return i, true
}

// next goes from the end of an entry to the next one, or past the closing bracket.
func (s scanner) next(i int, closing byte) (_ int, more bool) {
	switch i = s.space(i); s.at(i) {
	case ',':
		return s.space(i + 1), true
	case closing:
		return i + 1, false
	}
	return malformed, false
}

func (s scanner) colon(i int) int {
	if i = s.space(i); s.at(i) != ':' {
		return malformed
	}
	return s.space(i + 1)
}

func (s scanner) text(i int) int {
	if s.at(i) != '"' {
		return malformed
	}
	for i++; ; {
		for i+8 <= len(s) {
			if found := specialBytes(binary.LittleEndian.Uint64(s[i:])); found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
			i += 8
		}
		switch c := s.at(i); {
		case c == '"':
			return i + 1
		case c < ' ':
			return malformed
		case c != '\\':
			i++
		case isEscape(s.at(i + 1)):
			i += len(`\n`)
		case s.at(i+1) == 'u' && isHex(s.at(i+2)) && isHex(s.at(i+3)) && isHex(s.at(i+4)) && isHex(s.at(i+5)):
			i += len(`\u0000`)
		default:
			return malformed
		}
	}
}

// specialBytes looks at eight bytes at once. Its lowest set bit lies in the first
// that is a quote, a backslash or a control character; it is 0 if none is.
func specialBytes(w uint64) uint64 {
	const ones = 0x0101010101010101
	return ((w ^ '"'*ones - ones) | (w ^ '\\'*ones - ones) | (w - ' '*ones)) &^ w & (0x80 * ones)
}

func isEscape(c byte) bool {
	return c == '"' || c == 'n' || c == '\\' || strings.IndexByte("/bfrt", c) >= 0
}

func isHex(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 6 }

func (s scanner) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if s.at(i)|0x20 == 'e' {
		if i++; s.at(i) == '+' || s.at(i) == '-' {
			i++
		}
		i = s.digits(i)
	}
	return i
}

func (s scanner) digits(i int) int {
	if s.at(i)-'0' >= 10 {
		return malformed
	}
	for s.at(i)-'0' < 10 {
		i++
	}
	return i
}

func (s scanner) word(i int, word string) int {
	if end := i + len(word); end <= len(s) && string(s[i:end]) == word {
		return end
	}
	return malformed
}

func (s scanner) space(i int) int {
	const spaces = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for uint(i) < uint(len(s)) && s[i] <= ' ' && uint64(spaces)>>s[i]&1 != 0 {
		i++
	}
	return i
}

// at returns a byte that no syntax allows where there is none.
func (s scanner) at(i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}
