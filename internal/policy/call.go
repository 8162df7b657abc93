package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Decide checks one call. It returns the arguments to send, which are the very
// bytes that were checked: the model's own, plus any that the operator fixed. A
// denial's Reason is written for the model.
func (t *Tool) Decide(caller Caller, arguments jsontext.Value) (jsontext.Value, Decision) {
	deny := func(rule Rule, at Position, err error) (jsontext.Value, Decision) {
		return arguments, Decision{Deny, rule, at, err.Error()}
	}
	if rawjson.Absent(bytes.TrimSpace(arguments)) {
		arguments = jsontext.Value("{}")
	}
	values, err := decodeArguments(arguments)
	if err != nil {
		return deny(RuleSchema, Position{}, err)
	}
	published := t.publishedSchema()

	if len(t.arguments) > 0 || len(t.conditions) > 0 {
		if err := checkCase(values, published.shape); err != nil {
			return deny(RuleArguments, t.firstRule(), err)
		}
	}
	for _, rule := range t.arguments {
		if arguments, err = rule.fill(caller, arguments, values, published.shape); err != nil {
			return deny(RuleArguments, rule.At, err)
		}
	}
	// Limits go before the published schema, whose errors list values that a limit hides.
	for _, rule := range t.arguments {
		if err := rule.check(values, published.shape); err != nil {
			return deny(RuleArguments, rule.At, err)
		}
	}
	if published.err == nil {
		if err := validate(published.compiled, values, ""); err != nil {
			return deny(RuleSchema, Position{}, err)
		}
	}
	for _, condition := range t.conditions {
		if err := condition.check(caller, arguments); err != nil {
			return deny(RuleWhen, condition.At, err)
		}
	}
	return arguments, t.Admission
}

func (t *Tool) firstRule() Position {
	if len(t.arguments) > 0 {
		return t.arguments[0].At
	}
	return t.conditions[0].At
}

func decodeArguments(arguments jsontext.Value) (map[string]any, error) {
	decoded, err := decode(arguments, schemaNumber)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	values, ok := decoded.(map[string]any)
	if !ok {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return values, nil
}

// fill sets a fixed argument in both forms of the call. A different value from
// the model is refused, not replaced, or it would believe that it was used.
func (r *ArgumentRule) fill(caller Caller, arguments jsontext.Value, values map[string]any, takes shape) (jsontext.Value, error) {
	if r.Limit != nil || !takes.declares(r.Name) {
		return arguments, nil
	}
	fixed := r.Value
	if r.Claim != "" {
		claim := caller.Claim(r.Claim)
		if claim == nil {
			return arguments, fmt.Errorf("this tool needs the claim %q, which the caller does not have", r.Claim)
		}
		fixed = rawjson.Of(claim)
	}
	members, err := rawjson.ParseObject(arguments)
	if err != nil {
		return arguments, err
	}
	if given := members.Get(r.Name); given != nil && rawjson.Digest(given) != rawjson.Digest(fixed) {
		return arguments, fmt.Errorf("argument %q cannot be set; leave it out", r.Name)
	}
	if values[r.Name], err = decode(fixed, schemaNumber); err != nil {
		return arguments, err
	}
	return members.With(r.Name, fixed).Encode(), nil
}

func (r *ArgumentRule) check(values map[string]any, takes shape) error {
	value, given := values[r.Name]
	switch {
	case !takes.declares(r.Name):
		// A glob brought the rule to a tool that does not declare the argument,
		// though its server might still act on it.
		for key := range values {
			if foldKey(key) == foldKey(r.Name) {
				return fmt.Errorf("this tool has no argument %q", key)
			}
		}
		return nil
	case r.Limit == nil || !r.Limit.constrains:
		return nil
	case !given:
		return fmt.Errorf("argument %q is required", r.Name)
	}
	return validate(r.Limit.compiled, value, r.Name)
}

// checkCase refuses, at any depth, a key that a server could take for another:
// Go's and .NET's JSON readers ignore case, so a rule would check one value
// while the tool used a second.
func checkCase(value any, declared shape) error {
	switch value := value.(type) {
	case []any:
		items := declared.items()
		for _, element := range value {
			if err := checkCase(element, items); err != nil {
				return err
			}
		}
	case map[string]any:
		for key, member := range value {
			switch member.(type) {
			case []any, map[string]any:
				if err := checkCase(member, declared.property(key)); err != nil {
					return err
				}
			}
		}
		return checkKeys(value, declared)
	}
	return nil
}

func checkKeys(object map[string]any, declared shape) error {
	var strangers []string
	for key := range object {
		if !declared.declares(key) {
			strangers = append(strangers, key)
		}
	}
	if strangers == nil {
		return nil
	}
	slices.Sort(strangers)
	spellings := map[string]string{}
	for _, name := range declared.names() {
		spellings[foldKey(name)] = name
	}
	for _, key := range strangers {
		if other, taken := spellings[foldKey(key)]; taken {
			return fmt.Errorf("argument %q differs from %q only by case", key, other)
		}
		spellings[foldKey(key)] = key
	}
	return nil
}

// foldKey goes through upper case so that ſ meets s, and through lower so that the kelvin sign meets k.
func foldKey(key string) string { return strings.ToLower(strings.ToUpper(key)) }
