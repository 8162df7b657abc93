package gateway

import (
	"errors"
	"fmt"

	"github.com/tamis-mcp/tamis/internal/config"
)

// Reload puts cfg in force, for open sessions and running loops too. If it
// returns an error, the old configuration is still serving, whole.
func (g *Gateway) Reload(cfg *config.Config) error {
	// A command that could start without some variables must be able to revoke a tool without them.
	if err := cfg.CheckVariables(); err != nil && g.Gate.Config().CheckVariables() == nil {
		return err
	}
	if key := needsRestart(g.Gate.Config(), cfg); key != "" {
		return fmt.Errorf("%s cannot change while Tamis runs; restart it", key)
	}
	rules, next, err := g.prepare(cfg)
	if err != nil {
		return err
	}
	old := g.current.Load()
	if old.auth.RequiresKey() && !next.auth.RequiresKey() {
		return errors.New("the new configuration asks no caller for a key; restart Tamis if that is meant")
	}
	next.auth.Inherit(old.auth)
	g.Gate.Reload(rules)
	g.current.Store(next)
	old.router.Close()
	return nil
}

// needsRestart names a changed setting that is read only at start, or returns "".
func needsRestart(old, next *config.Config) string {
	switch {
	case old.DatabaseURL.Written() != next.DatabaseURL.Written():
		return "database_url"
	case old.Audit != next.Audit:
		return "audit"
	case old.Limits.Retention != next.Limits.Retention:
		return "limits.retention"
	case old.Limits.ResultBytes != next.Limits.ResultBytes:
		return "limits.result_size"
	case old.Limits.CatalogTTL != next.Limits.CatalogTTL:
		return "limits.catalog_ttl"
	}
	return ""
}
