package source

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

// blanks are what folding, indentation and chomping may add, drop or exchange.
const blanks = " \t\r\n"

// Scalar is a key or a value as it is written.
type Scalar struct {
	// Whole includes the quotes or the block's header, but no anchor or tag.
	Whole Range
	// Content runs from the first character that is not blank to the last.
	Content Range
	// Style is the opening quote, | or > for a block, or "" if there is neither.
	Style string

	value string
	marks []mark
}

// mark ties a character of the value, other than a blank, to its spelling.
type mark struct {
	at      int
	written Range
}

// scalar aligns the text at offset with the value that a parser read there. The
// two hold the same characters in the same order once blanks are set aside, so
// no style's rules of folding need to be known.
func (f *File) scalar(offset int, value string) (Scalar, bool) {
	start := f.SkipProperties(offset)
	s := Scalar{Style: f.styleAt(start), value: value}
	c := cursor{f.Text, start + len(s.Style), s.Style}
	if s.Style == "|" || s.Style == ">" {
		c.offset = f.Line(start).End
	}
	s.Content = Range{c.offset, c.offset}
	for i, want := range value {
		if strings.ContainsRune(blanks, want) {
			continue
		}
		got, written := c.nextMark()
		if got != want {
			return Scalar{}, false
		}
		s.marks = append(s.marks, mark{i, written})
	}
	if len(s.marks) > 0 {
		s.Content = Range{s.marks[0].written.Start, c.offset}
	}
	s.Whole = Range{start, c.offset}
	if strings.ContainsAny(s.Style, `"'`) {
		_, quote := c.nextMark()
		s.Whole.End = quote.Start + len(s.Style)
		return s, strings.HasPrefix(f.Text[quote.Start:], s.Style)
	}
	return s, true
}

func (f *File) styleAt(offset int) string {
	styles := []string{`"`, `'`, "|", ">"}
	if f.Language == syntax.TOML {
		styles = []string{`"""`, `'''`, `"`, `'`}
	}
	for _, style := range styles {
		if strings.HasPrefix(f.Text[offset:], style) {
			return style
		}
	}
	return ""
}

// SkipProperties returns the offset past any YAML anchor and tag that stand at offset.
func (f *File) SkipProperties(offset int) int {
	for offset < len(f.Text) && (f.Text[offset] == '&' || f.Text[offset] == '!') {
		offset = f.SkipBlanks(f.WordEnd(offset))
	}
	return offset
}

// WordEnd returns the end of the anchor, alias or tag that begins at offset.
func (f *File) WordEnd(offset int) int {
	if i := strings.IndexAny(f.Text[offset:], blanks+",[]{}"); i >= 0 {
		return offset + i
	}
	return len(f.Text)
}

// SkipBlanks returns the offset past the white space and comments that stand at offset.
func (f *File) SkipBlanks(offset int) int {
	for {
		rest := strings.TrimLeft(f.Text[offset:], blanks)
		switch offset = len(f.Text) - len(rest); {
		case strings.HasPrefix(rest, "#"), f.Language == syntax.JSON && strings.HasPrefix(rest, "//"):
			offset = f.Line(offset).End
		case f.Language == syntax.JSON && strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest[len("/*"):], "*/")
			offset = len(f.Text) - len(rest)
		default:
			return offset
		}
	}
}

func (s Scalar) span(part Range) (written Range, ok bool) {
	for _, m := range s.marks {
		if part.Start <= m.at && m.at < part.End {
			if !ok {
				written.Start, ok = m.written.Start, true
			}
			written.End = m.written.End
		}
	}
	return written, ok
}

// cursor reads the characters of a scalar, undoing the escapes of its style.
type cursor struct {
	text   string
	offset int
	style  string
}

// nextMark returns the next character that is not blank, or -1 at the text's end.
func (c *cursor) nextMark() (rune, Range) {
	for c.offset < len(c.text) {
		r, size := c.decode(c.text[c.offset:])
		if c.offset += size; !strings.ContainsRune(blanks, r) {
			return r, Range{c.offset - size, c.offset}
		}
	}
	return -1, Range{c.offset, c.offset}
}

func (c *cursor) decode(rest string) (r rune, size int) {
	switch {
	case c.style == `'` && strings.HasPrefix(rest, `''`):
		return '\'', 2
	case strings.HasPrefix(c.style, `"`) && rest[0] == '\\' && len(rest) > 1:
		return unescape(rest)
	}
	return utf8.DecodeRuneInString(rest)
}

// unescape reads the escape that s begins with. The three languages do not disagree on any.
func unescape(s string) (r rune, size int) {
	const letters, meanings = "0abtnvfreN_LP", "\x00\a\b\t\n\v\f\r\x1b\u0085\u00a0\u2028\u2029"
	if i := strings.IndexByte(letters, s[1]); i >= 0 {
		return []rune(meanings)[i], 2
	}
	i := strings.IndexByte("xuU", s[1])
	if i < 0 {
		return rune(s[1]), 2
	}
	size = min(2+2<<i, len(s))
	code, _ := strconv.ParseInt(s[2:size], 16, 32) // a bad one gives a character that does not align
	if r = rune(code); utf16.IsSurrogate(r) && len(s) >= 2*size && strings.HasPrefix(s[size:], `\u`) {
		low, _ := strconv.ParseInt(s[size+2:2*size], 16, 32)
		return utf16.DecodeRune(r, rune(low)), 2 * size
	}
	return r, size
}
