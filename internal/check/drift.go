package check

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const relock = "run tamis lock, and read its diff before you commit it"

func drift() Check {
	return Check{
		Name: "drift", Severity: Error,
		Doc: "An allowed tool, or the server's instructions, differ from tamis.lock.",
		Run: func(p *Pass) {
			if p.run.Lock == nil || p.config == nil || p.own != nil {
				return
			}
			locked := p.run.Lock.Entry(p.config.Label)
			if locked == nil {
				p.report(Finding{Setting: p.config.Scope.At, Message: "the server is not in the lock; until it is, all its tools are hidden", Hint: relock})
				return
			}
			then, now := p.asLocked(locked), p.unpinned()
			for _, change := range lock.Compare(locked, lock.Approve(now, nil)) {
				if f := p.drifted(change, then, now); f.Message != "" {
					f.Hint, f.topic = relock, "tool "+change.Tool
					p.report(f)
				}
			}
		},
	}
}

// drifted words a change. It returns no message for one that leaves the model's view as it was approved.
func (p *Pass) drifted(change lock.Change, then, now *policy.Grant) Finding {
	f := Finding{Setting: p.scope().At, Tools: []string{change.Tool}}
	if t := now.Lookup(change.Tool); t != nil {
		f.Setting = p.admittedAt(t)
	}
	changed := fmt.Sprintf("%s has changed its %s; until that is approved ", change.Tool, listed(change.Parts))
	switch {
	case change.Kind == lock.Instructions:
		f.Tools, f.Message = nil, "the server's instructions have changed; until that is approved the old ones are used"
	case change.Kind == lock.Added && p.canJudge():
		f.Message = change.Tool + " is allowed but not in the lock; until it is approved it is hidden"
	case change.Kind == lock.Changed && p.grant.Lookup(change.Tool) != nil:
		f.Message = changed + "the model sees the old text"
	case change.Kind == lock.Changed:
		f.Message = changed + "it is hidden"
	case change.Kind == lock.Removed && then.Lookup(change.Tool) != nil:
		f.Message = change.Tool + " is in the lock, but the server no longer has it"
	case change.Kind == lock.Hidden && then.Lookup(change.Tool) != nil:
		f.Message = change.Tool + " has changed, and read_only no longer admits it"
	}
	return f
}

// asLocked returns what the scopes allow of the approved definitions.
func (p *Pass) asLocked(locked *lock.Entry) *policy.Grant {
	return p.narrow(policy.Everything(locked.Catalog(p.grant.Scopes...)))
}

// canJudge is false offline under read_only, which cannot judge a tool of which the lock has only the name.
func (p *Pass) canJudge() bool {
	return !p.run.Offline || !slices.ContainsFunc(p.grant.Scopes, func(s *policy.Scope) bool { return s.ReadOnly })
}
