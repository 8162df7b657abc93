// Package check holds a server's description against its allow-list, and looks
// for other faults in what a model will be shown.
//
// It does no I/O. It narrows catalogues with the code that the gate enforces, so
// what it reports is what would happen.
package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Severity says how much a finding matters. An error fails the command.
type Severity string

// The severities, spelled as in tamis.yaml.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
	Off     Severity = "off"
)

// Check is one kind of fault.
type Check struct {
	Name     string
	Doc      string   // one sentence
	Severity Severity // unless the config sets another
	// Run reports the check's findings on one server under one profile.
	Run func(*Pass)
}

// All returns the checks, in the order in which they run.
func All() []Check {
	return []Check{
		overpromise(), contradiction(), undisclosed(), unstatedLimit(), vague(),
		unknownTool(), unrestricted(), lookAlike(), hiddenReference(),
		budget(), providerFit(), drift(), suspiciousText(), unusedWaiver(),
	}
}

// Finding is one fault. Its text may quote a server, so escape it for where it is shown.
type Finding struct {
	Check    string
	Severity Severity
	Server   string // the label
	// Profiles are those under which it is found; none if it is in the server's own scope.
	Profiles []string
	Tools    []string // the tools in question

	// At and End enclose the offending text. End is exclusive, and zero if unknown.
	At, End policy.Position
	// Setting is where the key or the value that holds that text begins.
	Setting policy.Position
	// Words are the offending bytes of the description; zero if the fault is not in a part of it.
	Words describe.Span

	Message string // lower case, with no full stop
	Hint    string // what to do about it
	Edit    *Edit  // nil unless a new description settles it

	// topic identifies the fault among one server's, whatever the profile. It defaults to the place.
	topic       string
	description string // that Words are bytes of
}

// Edit is a description that agrees with the allowed tools.
type Edit struct {
	Profile     string // whose entry takes it; "" for the server's own
	Description string
}

// Validate reports each check id in cfg that names no check, as a *config.Error.
func Validate(cfg *config.Config) error {
	var names []string
	for _, c := range All() {
		names = append(names, c.Name)
	}
	var errs []error
	known := func(name string, at policy.Position) {
		if !slices.Contains(names, name) {
			errs = append(errs, &config.Error{At: at, Message: fmt.Sprintf("there is no check %q%s", name, text.DidYouMean(name, names))})
		}
	}
	for _, s := range cfg.Check.Severities {
		known(s.Check, s.At)
	}
	for _, server := range cfg.Servers {
		for _, w := range server.Waivers {
			known(w.Check, w.At)
		}
	}
	return errors.Join(errs...)
}

// setSeverity returns the severity that cfg gives a check, or "".
func setSeverity(cfg *config.Config, check string) Severity {
	if i := slices.IndexFunc(cfg.Check.Severities, func(s config.Severity) bool { return s.Check == check }); i >= 0 {
		return Severity(cfg.Check.Severities[i].Level)
	}
	return ""
}
