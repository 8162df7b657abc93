package policy

import "github.com/go-json-experiment/json/jsontext"

// Limit is a JSON Schema that the operator sets on one argument.
type Limit struct {
	Keywords jsontext.Value
}

// NewLimit compiles keywords.
func NewLimit(keywords jsontext.Value) (*Limit, error) { return &Limit{Keywords: keywords}, nil }
