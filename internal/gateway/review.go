package gateway

import (
	"crypto/sha256"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Requests can bring any number of descriptions, each with any number of faults.
const (
	rememberedFindings = 4096
	maxLoggedFindings  = 20 // of one grant
)

// loadLock returns the lock beside the config, or nil if there is none.
func loadLock(cfg *config.Config) (*lock.File, error) {
	if cfg.Path == "" {
		return nil, nil
	}
	return lock.Load(lock.Beside(cfg.Path))
}

// pins fails on a lock that cannot be read: to go on without it would approve everything.
func pins(cfg *config.Config) (map[string]*policy.Pins, error) {
	file, err := loadLock(cfg)
	if file == nil {
		return nil, err
	}
	byLabel := map[string]*policy.Pins{}
	for _, server := range cfg.Servers {
		byLabel[server.Label] = file.Pins(server.Label)
	}
	return byLabel, nil
}

// reviewer returns the gate's Review. It logs a finding once, however many
// callers, credentials and reloads bring it.
func (g *Gateway) reviewer() func(string, *policy.Grant) []string {
	logged, _ := lru.New[[sha256.Size]byte, bool](rememberedFindings) // fails only for a size below 1
	return func(label string, grant *policy.Grant) (ids []string) {
		for i, f := range check.Review(g.Gate.Config(), label, grant) {
			ids = append(ids, f.Check)
			if i >= maxLoggedFindings {
				continue
			}
			if repeated, _ := logged.ContainsOrAdd(sha256.Sum256(rawjson.Of([]any{f, grant.Description})), true); !repeated {
				g.logFinding(f, grant)
			}
		}
		return slices.Compact(ids)
	}
}

func (g *Gateway) logFinding(f check.Finding, grant *policy.Grant) {
	log := g.opts.Logger.With("check", f.Check, "server_label", f.Server)
	if len(f.Profiles) > 0 {
		log = log.With("profile", f.Profiles[0])
	}
	if slices.ContainsFunc(grant.Scopes, func(s *policy.Scope) bool { return s.FromRequest }) {
		log = log.With("narrowed_by", "request")
	}
	if f.At.Line > 0 {
		log = log.With("at", f.At.String())
	}
	log.Warn(text.Line(f.Message, 1000))
}
