package console

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/auth"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
)

// CheckToken refuses an admin token that no header can carry, or that is also a
// caller's key: a caller must not learn what is hidden from it.
func CheckToken(token, apiKey string, cfg *config.Config) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("TAMIS_ADMIN_TOKEN must be printable ASCII with no spaces; make one with tamis key")
	}
	if token == strings.TrimSpace(apiKey) {
		return errors.New("TAMIS_ADMIN_TOKEN is also TAMIS_API_KEY; make another with tamis key")
	}
	hash := sha256.Sum256([]byte(token))
	for _, p := range cfg.Profiles {
		if slices.Contains(p.KeyHashes, hash) {
			return fmt.Errorf("TAMIS_ADMIN_TOKEN is also a key of profile %q; make another with tamis key", p.Name)
		}
	}
	return nil
}

// admit reads the token from a header alone. No browser adds that by itself, so
// another site cannot borrow it as it could a cookie.
func (c *console) admit(r *http.Request) error {
	if !auth.HasToken(r, c.Token) {
		return fault.New(fault.Unauthenticated, "the admin token is missing or wrong; open the link that Tamis printed at start, or use TAMIS_ADMIN_TOKEN")
	}
	// A reload may have made it a profile's key.
	if err := CheckToken(c.Token, c.APIKey, c.Gate.Config()); err != nil {
		return fault.New(fault.Unauthenticated, "%v", err)
	}
	return nil
}
