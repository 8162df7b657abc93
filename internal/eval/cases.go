// Package eval measures whether a model, or the ranking alone, picks the tool
// that a case expects.
package eval

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	caseForm = `{"query":"…","expect":["tool"]}`
	// maxErrors is how many bad lines are named at once.
	maxErrors = 10
)

// Case is a request and the tools that serve it.
type Case struct {
	Line   int
	Query  string
	Expect []string // any one is right; none means that no call is
}

// LoadCases reads a file with one case on each line.
func LoadCases(path string) ([]Case, error) {
	data, err := text.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseCases(path, data)
}

func parseCases(path string, data []byte) ([]Case, error) {
	var cases []Case
	var errs []error
	number := 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := parseCase(line)
		if err != nil {
			if errs = append(errs, fmt.Errorf("%s:%d: %w", path, number, err)); len(errs) == maxErrors {
				break
			}
		}
		c.Line = number
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no cases; write one on each line, as %s", path, caseForm)
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return cases, nil
}

// parseCase ignores other members, such as an id or a note. A misspelt one is
// still caught, since both of its own are required.
func parseCase(line []byte) (Case, error) {
	members, err := rawjson.ParseObject(line)
	if _, problem := text.JSONFault(line, err); problem != "" {
		return Case{}, fmt.Errorf("%s, and write each case on one line of UTF-8, as %s", problem, caseForm)
	} else if err != nil {
		return Case{}, fmt.Errorf("%w; write each case on one line of UTF-8, as %s", err, caseForm)
	}
	c := Case{Query: members.Text("query")}
	if strings.TrimSpace(c.Query) == "" {
		return c, fmt.Errorf(`"query" must be the text of a request, as in %s`, caseForm)
	}
	if expect := members.Get("expect"); expect.Kind() != '[' || json.Unmarshal(expect, &c.Expect) != nil || slices.Contains(c.Expect, "") {
		return c, errors.New(`"expect" must be a list of tool names, or [] if no call is right`)
	}
	return c, nil
}
