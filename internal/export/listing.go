package export

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// allowsAll reports whether the scopes treat every tool alike, whatever its name.
func allowsAll(scopes []*policy.Scope) bool {
	return !slices.ContainsFunc(scopes, func(s *policy.Scope) bool {
		return s.Restricted() || s.Approval.Always != nil || s.Approval.Never != nil
	})
}

// standIn returns the grant that the scopes make of the names that they list, or
// nil if only the server's catalogue can settle it.
func standIn(scopes []*policy.Scope) *policy.Grant {
	bounded := allowsAll(scopes)
	var definitions []jsontext.Value
	for _, s := range scopes {
		if s.ReadOnly || byEffect(s.Approval.Always) || byEffect(s.Approval.Never) {
			return nil
		}
		literal := !s.Allowed.IsAll()
		for _, name := range s.Allowed.Patterns {
			if literal = literal && name.IsLiteral(); name.IsLiteral() {
				definitions = append(definitions, rawjson.Of(map[string]any{"name": name.Text, "inputSchema": struct{}{}}))
			}
		}
		bounded = bounded || literal
	}
	grant := policy.Everything(catalog.New(definitions, ""))
	for _, s := range scopes {
		scope := *s
		scope.Rules = slices.Clone(s.Rules)
		for i := range scope.Rules {
			scope.Rules[i].Arguments = nil // a name has no schema to find them in
		}
		grant = grant.Narrow(&scope)
	}
	// A restricting name that is not listed may be a slip, which closes the server.
	if !bounded || grant.Closed() != nil || len(grant.Catalog.Skipped) > 0 {
		return nil
	}
	return grant
}

func byEffect(f *policy.Filter) bool { return f != nil && f.ReadOnly != nil }
