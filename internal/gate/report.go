package gate

import (
	"log/slog"
	"slices"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// maxLogged bounds the names that one log line, or one offer, brings up.
const maxLogged = 20

// report tells the operator, once, what deserves attention in an offer that a caller got.
func (o *offer) report(logger *slog.Logger, label string, src *source) {
	o.reported.Do(func() {
		log := logger.With("server_label", label)
		if src.profile != nil {
			log = log.With("profile", src.profile.Name)
		}
		slips := o.grant.Slips
		if o.base != nil {
			o.base.report(logger, label, src)
			slips = slips[len(o.base.grant.Slips):]
		} else {
			reportCatalog(log, o.grant, src.config != nil)
		}
		for _, slip := range slips[:min(len(slips), maxLogged)] {
			log := log
			if slip.At.Line > 0 {
				log = log.With("at", slip.At.String())
			}
			if slip.Closes {
				log.Error("the server is closed: " + slip.Problem())
			} else {
				log.Warn(slip.Problem())
			}
		}
	})
}

func reportCatalog(log *slog.Logger, grant *policy.Grant, configured bool) {
	for _, err := range grant.Catalog.Skipped[:min(len(grant.Catalog.Skipped), maxLogged)] {
		log.Warn("a tool definition cannot be used", "error", err)
	}
	if !configured {
		return
	}
	if held := grant.Held(); len(held) > 0 {
		log.Warn("tools are hidden because they differ from the lock; review them with tamis lock", "tools", held[:min(len(held), maxLogged)])
	}
	if len(grant.Tools) == 0 || slices.ContainsFunc(grant.Scopes, func(s *policy.Scope) bool { return !s.Allowed.IsAll() || s.ReadOnly }) {
		return
	}
	var destructive []string
	for _, t := range grant.Tools {
		if len(destructive) < maxLogged && t.Effect().Effect == effect.Destructive {
			destructive = append(destructive, t.Name)
		}
	}
	log.Warn("no allowed_tools, so every tool that is not denied is exposed", "tools", len(grant.Tools), "destructive", destructive)
}

// reportSchema says, once for each tool, that its arguments reach the server unchecked.
func (s *source) reportSchema(tool string, err error) {
	if _, said := s.badSchemas.LoadOrStore(tool, true); !said {
		s.rules.gate.Logger.Warn("a tool's schema cannot be compiled, so its server alone will check it",
			"server_label", s.endpoint.Label, "tool", tool, "error", err)
	}
}
