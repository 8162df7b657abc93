package auth

import (
	"regexp"
	"testing"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func FuzzAnIntegerClaimKeepsItsDigits(f *testing.F) {
	f.Add(`{"id":18446744073709551616,"groups":["a",1.5e3,{"b":null}]}`)
	integer := regexp.MustCompile(`^-?[1-9][0-9]*$`)
	f.Fuzz(func(t *testing.T, payload string) {
		claims, err := decodeClaims([]byte(payload))
		if err != nil {
			return
		}
		for _, m := range rawjson.Split([]byte(payload)) {
			if got := rawjson.Of(claims[m.Name]); integer.Match(m.Value) && string(got) != string(m.Value) {
				t.Fatalf("%s became %s", m.Value, got)
			}
		}
	})
}
