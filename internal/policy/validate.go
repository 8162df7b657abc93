package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	// maxBranches bounds the subschemas that apply to one value. References can
	// double them at each step, so a short schema could take years to check.
	maxBranches = 100_000
	// patternTimeout bounds a pattern that needs backtracking.
	patternTimeout = time.Second
	maxProblems    = 5
	schemaURL      = "tamis:///schema"
)

// compileSchema compiles a schema on its own: other documents are never fetched.
func compileSchema(schema jsontext.Value, assertFormats bool) (*jsonschema.Schema, error) {
	document, err := decode(schema, schemaNumber)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if assertFormats {
		compiler.AssertFormat()
	}
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return nil, fmt.Errorf("not valid JSON Schema: %s", problems(cause, "")[0])
		}
	}
	if err != nil {
		return nil, errors.New(text.Line(strings.ReplaceAll(err.Error(), schemaURL, ""), 300))
	}
	if tooManyBranches(compiled) {
		return nil, fmt.Errorf("its references expand to more than %d alternatives", maxBranches)
	}
	return compiled, nil
}

func tooManyBranches(root *jsonschema.Schema) bool {
	counts := map[*jsonschema.Schema]int{}
	queue := []*jsonschema.Schema{root}
	var count func(*jsonschema.Schema) int
	count = func(s *jsonschema.Schema) int {
		if n, seen := counts[s]; seen || s == nil {
			return n
		}
		counts[s] = 1
		n := 1
		for _, branch := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else}) {
			n = min(n+count(branch), maxBranches+1)
		}
		counts[s] = n
		for _, property := range s.Properties {
			queue = append(queue, property)
		}
		items, _ := s.Items.(*jsonschema.Schema)
		others, _ := s.AdditionalProperties.(*jsonschema.Schema)
		queue = append(append(queue, items, others, s.Items2020), s.PrefixItems...)
		return n
	}
	for i := 0; i < len(queue); i++ {
		if count(queue[i]) > maxBranches {
			return true
		}
	}
	return false
}

// compilePattern prefers Go's linear-time engine. Schemas written in JavaScript
// also use lookaround, which needs the other.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = patternTimeout
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

// errPatternTimeout aborts a validation: "no match" would pass under a "not".
var errPatternTimeout = errors.New("a pattern took too long to check")

func (re backtracking) MatchString(s string) bool {
	matched, err := re.Regexp.MatchString(s)
	if err != nil {
		panic(errPatternTimeout)
	}
	return matched
}

// validate returns an error that a model can act on. name is that of the value,
// or "" for the arguments as a whole.
func validate(schema *jsonschema.Schema, value any, name string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the arguments cannot be checked: %v", cause)
		}
	}()
	err = schema.Validate(value)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		found := problems(invalid, name)
		return fmt.Errorf("invalid arguments: %s", strings.Join(found[:min(len(found), maxProblems)], "; "))
	}
	return err
}

// problems lists the leaves of an error tree, in a stable order.
func problems(root *jsonschema.ValidationError, name string) []string {
	printer := message.NewPrinter(language.English)
	var found []string
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			walk(cause)
		}
		if len(e.Causes) > 0 {
			return
		}
		problem := text.Line(e.ErrorKind.LocalizedString(printer), 500)
		if path := strings.Trim(name+"."+strings.Join(e.InstanceLocation, "."), "."); path != "" {
			problem = text.Line(path, 200) + ": " + problem
		}
		found = append(found, problem)
	}
	walk(root)
	slices.Sort(found)
	return slices.Compact(found)
}
