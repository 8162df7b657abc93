package rawjson

import (
	"iter"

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
	closings := make([]byte, 0, 128) // of the objects and arrays that are open
	for {
		if len(closings) > 0 && closings[len(closings)-1] == '}' {
			if i = s.space(s.text(i)); s.at(i) != ':' {
				return malformed
			}
			i = s.space(i + 1)
		}
		switch c := s.at(i); c {
		case '"':
			i = s.text(i)
		case '{', '[':
			if depth+len(closings) >= maxNesting {
				return malformed
			}
			closing, more := c+('}'-'{'), false
			if i, more = s.open(i, closing); more {
				closings = append(closings, closing)
				continue
			}
		case 't':
			i = s.word(i, "true")
		case 'f':
			i = s.word(i, "false")
		case 'n':
			i = s.word(i, "null")
		default:
			i = s.number(i)
		}
		for {
			if len(closings) == 0 {
				return i
			}
			if i = s.space(i); s.at(i) == ',' {
				i = s.space(i + 1)
				break
			} else if s.at(i) != closings[len(closings)-1] {
				return malformed
			}
			i, closings = i+1, closings[:len(closings)-1]
		}
	}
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
