package cli

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/edit"
	"github.com/tamis-mcp/tamis/internal/text"
)

// fixDescriptions writes the descriptions that the checks propose, says what it
// changed, and returns the findings that remain.
func (a *app) fixDescriptions(in check.Input) (*check.Report, error) {
	file, err := edit.Open(in.Config)
	if err != nil {
		return nil, usageError{err}
	}
	var changes strings.Builder
	tried := map[edit.Entry]bool{}
	for {
		r, err := check.Run(in)
		if err != nil {
			return nil, err
		}
		round := nextEdits(r.Findings, tried)
		if len(round) == 0 {
			if changes.Len() > 0 {
				if err := file.Save(); err != nil {
					return nil, err
				}
			}
			a.notef("%s", changes.String())
			return r, nil
		}
		for _, f := range round {
			if err := file.SetDescription(entryOf(f), f.Edit.Description); err != nil {
				a.warnf("%v", err)
			} else {
				changes.WriteString(rewriting(in.Config, f))
			}
		}
		if in.Config, err = config.Parse(in.Config.Path, file.Bytes(), a.LookupEnv); err != nil {
			return nil, err
		}
	}
}

// nextEdits returns a finding for each entry to rewrite now, and marks it as tried.
// A profile waits for its server, whose new description it may inherit.
func nextEdits(findings []check.Finding, tried map[edit.Entry]bool) []check.Finding {
	var round []check.Finding
	for _, forProfiles := range []bool{false, true} {
		for _, f := range findings {
			if f.Edit != nil && (f.Edit.Profile != "") == forProfiles && !tried[entryOf(f)] {
				tried[entryOf(f)] = true
				round = append(round, f)
			}
		}
		if len(round) > 0 {
			break
		}
	}
	return round
}

func entryOf(f check.Finding) edit.Entry { return edit.Entry{Profile: f.Edit.Profile, Label: f.Server} }

// rewriting shows the old description and the new. The lines around them are left out, since they may hold a key.
func rewriting(cfg *config.Config, f check.Finding) string {
	name, old := f.Server, cfg.Server(f.Server).Scope.Description
	if profile := cfg.Profile(f.Edit.Profile); profile != nil {
		name, old = name+" (profile "+profile.Name+")", profile.Servers[f.Server].Description
	}
	lines := []string{"Wrote the description of " + name + " in " + cfg.Path + ":", "- " + old, "+ " + f.Edit.Description}
	if old == "" {
		lines = slices.Delete(lines, 1, 2)
	}
	for i, line := range lines {
		lines[i] = text.Line(line, 4000)
	}
	return strings.Join(lines, "\n") + "\n\n"
}
