package config

// Value is a setting that may be secret and may name variables. A missing
// variable is an error only for the command that resolves it. Printing a Value
// never shows its text.
type Value struct {
	written  string // with variables spelled ${NAME}
	expanded string
	err      error
}

// Literal returns a Value in which nothing is expanded.
func Literal(s string) Value { return Value{written: s, expanded: s} }

// IsSet reports whether the setting was given.
func (v Value) IsSet() bool { return v.written != "" }

// Resolve returns the text, or an error that names the missing variable and its line.
func (v Value) Resolve() (string, error) { return v.expanded, v.err }

// Written returns the setting before expansion, which may itself be a secret.
func (v Value) Written() string { return v.written }

func (v Value) String() string { return "[redacted]" }

// GoString keeps %#v from showing the text.
func (v Value) GoString() string { return v.String() }

// Variable returns the Value that is written ${name} and resolves to value.
func Variable(name, value string) Value { return Value{written: "${" + name + "}", expanded: value} }
