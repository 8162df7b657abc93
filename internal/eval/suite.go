package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Server is what the caller gets of one configured server.
type Server struct {
	Label string
	Grant *policy.Grant
}

// Suite is a list of cases whose tools are known to exist.
type Suite struct {
	// Warnings name the cases that the config puts out of reach.
	Warnings []string

	servers []Server
	cases   []resolvedCase
	tools   map[string][]*tool // by own name, and as LABEL__tool
}

type resolvedCase struct {
	Case
	// expected has an entry for each distinct name in Expect: the tools of that name, on any server.
	expected [][]*tool
}

// tool is a published tool, visible or not. Tools compare by pointer.
type tool struct {
	server Server
	name   string
}

// NewSuite finds the tools that the cases of the file at path expect.
func NewSuite(path string, cases []Case, servers []Server) (*Suite, error) {
	s := &Suite{servers: servers, tools: map[string][]*tool{}}
	for _, server := range servers {
		for _, name := range server.Grant.Catalog.Names() {
			t := &tool{server, name}
			for _, spelling := range []string{name, qualified(server.Label, name)} {
				s.tools[spelling] = append(s.tools[spelling], t)
			}
		}
	}
	var errs []error
	var outOfReach []int
	for _, c := range cases {
		resolved, err := s.resolve(c)
		if err != nil {
			if errs = append(errs, fmt.Errorf("%s:%d: %w", path, c.Line, err)); len(errs) == maxErrors {
				break
			}
		} else if len(c.Expect) > 0 && !slices.ContainsFunc(slices.Concat(resolved.expected...), (*tool).isVisible) {
			outOfReach = append(outOfReach, c.Line)
		}
		s.cases = append(s.cases, resolved)
	}
	if outOfReach != nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf(`the config hides every expected tool in %d of the cases (%s, lines %s); `+
			`they are misses wherever the list applies, so write "expect":[] if no call is right`,
			len(outOfReach), path, text.Line(strings.Trim(fmt.Sprint(outOfReach), "[]"), 80)))
	}
	return s, errors.Join(errs...)
}

func qualified(label, name string) string { return label + "__" + name }

func (s *Suite) resolve(c Case) (resolvedCase, error) {
	resolved := resolvedCase{Case: c}
	for _, name := range c.Expect {
		named := s.tools[name]
		if named == nil {
			return resolved, fmt.Errorf("no server has a tool %q%s", text.Prefix(name, 200), text.DidYouMean(name, slices.Sorted(maps.Keys(s.tools))))
		}
		if !slices.ContainsFunc(resolved.expected, func(earlier []*tool) bool { return slices.Equal(earlier, named) }) {
			resolved.expected = append(resolved.expected, named)
		}
	}
	return resolved, nil
}

// lookup returns the tool that a server publishes under this name, or nil.
func (s *Suite) lookup(label, name string) *tool {
	for _, t := range s.tools[name] {
		if t.server.Label == label && t.name == name {
			return t
		}
	}
	return nil
}

// spell returns the shortest name by which a case could expect t.
func (s *Suite) spell(t *tool) string {
	if len(s.tools[t.name]) == 1 {
		return t.name
	}
	return qualified(t.server.Label, t.name)
}

// position returns which of the expected names stands for t, or -1.
func (c *resolvedCase) position(t *tool) int {
	return slices.IndexFunc(c.expected, func(named []*tool) bool { return slices.Contains(named, t) })
}

func (t *tool) isVisible() bool { return t.server.Grant.Lookup(t.name) != nil }
