package config

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

// scalar is text, or a number or boolean taken as it was written.
func (d *decoder) scalar(use func(*syntax.Node)) form {
	return form{
		read: func(n *syntax.Node) {
			if d.expect(n, n.IsScalar(), "text") {
				use(n)
			}
		},
		schema: typed("string", "number", "boolean"),
	}
}

// prose is text for people and models, in which ${NAME} means nothing.
func (d *decoder) prose(into *string) form {
	return form{
		read: func(n *syntax.Node) {
			if d.expect(n, n.Kind == syntax.String, "text") && d.notBlank(n) {
				*into = strings.TrimSpace(n.Text)
			}
		},
		schema: typed("string"),
	}
}

func (d *decoder) notBlank(n *syntax.Node) bool {
	blank := strings.TrimSpace(n.Text) == ""
	if blank {
		d.fail(n.At, "%s has an empty value; fill it in, or remove it", n.Name())
	}
	return !blank
}

// word is text that is used exactly as written.
func (d *decoder) word(into *string) form {
	return d.scalar(func(n *syntax.Node) {
		if d.notBlank(n) {
			*into = d.verbatim(n.Text, n.At)
		}
	})
}

func (d *decoder) words(into *[]string) form {
	return d.listOf(fresh(d.word, func(_ *syntax.Node, s *string) { *into = append(*into, *s) }))
}

func (d *decoder) oneOf(use func(string), words ...string) form {
	return form{
		read: func(n *syntax.Node) {
			if n.Kind == syntax.String && slices.Contains(words, n.Text) {
				use(n.Text)
			} else {
				d.fail(n.At, "%s takes %s", n.Name(), english.WordSeries(words, "or"))
			}
		},
		schema: func() schema { return schema{"enum": words} },
	}
}

func set[T any](into *T) func(T) { return func(v T) { *into = v } }

func (d *decoder) flag(use func(bool)) form {
	return form{
		read: func(n *syntax.Node) {
			if d.expect(n, n.Kind == syntax.Bool, "true or false, without quotes") {
				use(n.IsTrue())
			}
		},
		schema: typed("boolean"),
	}
}

func (d *decoder) integer(into *int, most int) form {
	return form{
		read: func(n *syntax.Node) {
			v, err := strconv.Atoi(n.Text)
			if n.Kind != syntax.Number || err != nil || v < 1 || v > most {
				d.fail(n.At, "%s takes a whole number from 1 to %d, without quotes", n.Name(), most)
			}
			*into = v
		},
		schema: func() schema { return schema{"type": "integer", "minimum": 1, "maximum": most} },
	}
}

func (d *decoder) size(use func(int64)) form {
	return form{
		read: func(n *syntax.Node) {
			// The parser drops commas, and would read 1,5MiB as 15.
			v, err := humanize.ParseBytes(n.Text)
			if err != nil || v < 1 || v > 1<<40 || strings.Contains(n.Text, ",") {
				d.fail(n.At, "%s takes a size from 1 byte to 1TiB, such as 65536, 500KiB or 32MiB", n.Name())
			}
			use(int64(v))
		},
		schema: func() schema {
			return schema{"type": []string{"integer", "string"}, "minimum": 1, "pattern": `^[0-9.]+ ?[A-Za-z]*$`}
		},
	}
}

func (d *decoder) duration(into *time.Duration) form {
	return form{
		read: func(n *syntax.Node) {
			if *into = ParseDuration(n.Text); *into <= 0 {
				d.fail(n.At, "%s takes a duration above zero with its unit, such as 30s, 5m, 2h or 30d", n.Name())
			}
		},
		schema: func() schema { return schema{"type": "string", "pattern": `^([0-9.]+d|([0-9.]+(ns|us|ms|s|m|h))+)$`} },
	}
}

// ParseDuration adds days to Go's units. It returns 0 if s is not a duration.
func ParseDuration(s string) time.Duration {
	if days, ok := strings.CutSuffix(s, "d"); ok {
		if hours, _ := time.ParseDuration(days + "h"); hours < math.MaxInt64/24 && strings.Trim(days, "0123456789.") == "" {
			return 24 * hours
		}
		return 0
	}
	duration, _ := time.ParseDuration(s)
	return duration
}

// data returns any value as JSON.
func (d *decoder) data(n *syntax.Node) jsontext.Value { return d.checked(n).JSON() }

// checked returns a copy of n with escapes undone, and reports what JSON cannot hold.
func (d *decoder) checked(n *syntax.Node) *syntax.Node {
	out := &syntax.Node{Kind: n.Kind, Key: d.verbatim(n.Key, n.KeyAt), Text: d.verbatim(n.Text, n.At)}
	if n.Kind == syntax.Number && !jsontext.Value(n.Text).IsValid() {
		d.fail(n.At, "this number can be read in several ways; write it in plain digits, or in quotes if it is text")
	}
	children := n.Children
	if n.Kind == syntax.Map {
		children = d.members(n)
	}
	for _, child := range children {
		out.Children = append(out.Children, d.checked(child))
	}
	return out
}
