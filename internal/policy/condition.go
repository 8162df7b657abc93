package policy

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"github.com/go-json-experiment/json/jsontext"
)

// maxConditionCost bounds one evaluation, in CEL's units: about a million steps.
const maxConditionCost = 1_000_000

// Condition is a CEL expression over args and caller that a call must satisfy.
type Condition struct {
	Source  string
	At      Position
	program cel.Program
}

// NewCondition parses and type-checks source.
func NewCondition(source string, at Position) (*Condition, error) {
	anyMap := cel.MapType(cel.StringType, cel.DynType)
	env, err := cel.NewEnv(
		cel.Variable("args", anyMap),
		cel.Variable("caller.profile", cel.StringType),
		cel.Variable("caller.subject", cel.StringType),
		cel.Variable("caller.claims", anyMap),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
	)
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, fmt.Errorf("%s; an expression can use args.NAME, caller.profile, caller.subject and caller.claims.NAME",
			strings.TrimSuffix(issues.Errors()[0].Message, " (in container '')"))
	}
	if t := ast.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the expression gives %s, and must give true or false", t)
	}
	program, err := env.Program(ast, cel.CostLimit(maxConditionCost))
	if err != nil {
		return nil, err
	}
	return &Condition{Source: source, At: at, program: program}, nil
}

// check returns nil only if the condition evaluates to true.
func (c *Condition) check(caller Caller, arguments jsontext.Value) error {
	args, err := decode(arguments, exactNumber)
	if err != nil {
		return err
	}
	out, _, err := c.program.Eval(map[string]any{
		"args": args, "caller.profile": caller.Profile, "caller.subject": caller.Subject, "caller.claims": caller.Claims,
	})
	if err != nil {
		return fmt.Errorf("the condition `%s` cannot be evaluated: %w", c.Source, err)
	}
	if holds, _ := out.Value().(bool); !holds {
		return fmt.Errorf("the condition `%s` does not hold", c.Source)
	}
	return nil
}

// exactNumber keeps a condition from comparing a rounded copy of an id while the
// server acts on the exact one.
func exactNumber(digits string) (any, error) {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return n, nil
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.Abs(f) >= 1<<53 {
		return nil, fmt.Errorf("the number %s is too large to compare exactly", digits)
	}
	return f, nil
}
