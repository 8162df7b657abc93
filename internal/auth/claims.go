package auth

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// withProfile gives a token's holder the first profile whose claims it has.
// A profile that names no claims admits no token.
func withProfile(caller policy.Caller, profiles []*config.Profile) (policy.Caller, error) {
	for _, p := range profiles {
		if len(p.Claims) > 0 && hasClaims(caller, p.Claims) {
			caller.Profile = p.Name
			return caller, nil
		}
	}
	return policy.Caller{}, fault.New(fault.Forbidden, "the token is valid, but its claims match no profile")
}

func hasClaims(caller policy.Caller, wanted map[string][]string) bool {
	for name, values := range wanted {
		if !slices.ContainsFunc(claimValues(name, caller.Claim(name)), func(v string) bool { return slices.Contains(values, v) }) {
			return false
		}
	}
	return true
}

// isScope reports whether a claim holds words separated by spaces. No other is
// split, or the team "not admin" would pass for "admin".
func isScope(claim string) bool { return claim == "scope" || claim == "scp" }

func claimValues(name string, claim any) (values []string) {
	switch claim := claim.(type) {
	case nil, map[string]any:
		return nil
	case []any:
		for _, element := range claim {
			values = append(values, claimValues(name, element)...)
		}
		return values
	case string:
		if isScope(name) {
			return strings.Fields(claim)
		}
	}
	return []string{fmt.Sprint(claim)}
}

// decodeClaims never rounds an integer, since a claim may fill in an id: one
// too large for 64 bits stays a [jsontext.Value].
func decodeClaims(payload []byte) (claims map[string]any, err error) {
	err = json.Unmarshal(payload, &claims, json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
		if dec.PeekKind() != '0' {
			return errors.ErrUnsupported
		}
		digits, err := dec.ReadValue()
		*v = exactNumber(string(digits))
		return err
	})))
	return claims, err
}

func exactNumber(digits string) any {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil && strings.ContainsAny(digits, ".eE") {
		return f
	}
	return jsontext.Value(digits)
}
