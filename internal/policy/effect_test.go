package policy_test

import (
	"testing"

	"github.com/tamis-mcp/tamis/internal/policy"
)

func TestReadOnlyFollowsANarrowedMethod(t *testing.T) {
	const labels = `[{"name":"label_write","annotations":{"readOnlyHint":false,"destructiveHint":true},
		"inputSchema":{"properties":{"method":{"enum":["get","list","create","delete"]},"owner":{}}}}]`
	for rule, want := range map[string]bool{
		"method: {enum: [get, list]}":   true,
		"method: {const: get}":          true,
		"method: {value: list}":         true,
		"method: {enum: [get, create]}": false,
		"method: {description: Reads.}": false,
		"method: {maxLength: 6}":        false,
		"owner: {value: acme}":          false,
	} {
		keys := "read_only: true\ntools: {label_write: {arguments: {" + rule + "}}}"
		if got := policy.Everything(parse(t, labels)).Narrow(scope(t, keys)).Lookup("label_write") != nil; got != want {
			t.Errorf("with %s, admitted is %t", rule, got)
		}
	}
}
