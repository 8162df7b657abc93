package config

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

func (d *decoder) profile() form {
	hashLines := make(map[[sha256.Size]byte]int)
	return fresh(func(p *Profile) form {
		p.Models = policy.All()
		return d.object(func() []key {
			return []key{
				{"keys", d.filled(d.listOf(d.keyHash(p, hashLines)), "add a hash from tamis key, or remove the key"), "The hashes of the profile's keys, from tamis key."},
				{"claims", d.claims(p), "The claims that an OIDC token must have, each with its accepted values."},
				{"servers", d.profileServers(p), "The only servers that the profile reaches, each with what it narrows."},
				{"models", d.allowList(&p.Models, "remove the key"), "The only models that the profile may use: names or globs."},
				{"rate_limit", d.rate(&p.RateLimit), "The most requests in a period, such as 60/minute."},
				{"allow_urls", d.flag(set(&p.AnyURL)), "Let requests name servers that are not configured."},
			}
		})
	}, func(n *syntax.Node, p *Profile) {
		p.Name, p.At = n.Key, n.KeyAt
		d.config.Profiles = append(d.config.Profiles, p)
	})
}

// keyHash records in lines where each hash of the file stands.
func (d *decoder) keyHash(p *Profile, lines map[[sha256.Size]byte]int) form {
	return form{
		read: func(n *syntax.Node) {
			digits, prefixed := strings.CutPrefix(n.Text, "sha256:")
			sum, err := hex.DecodeString(digits)
			if !prefixed {
				d.fail(n.At, `keys takes hashes, never a key itself or a variable; run tamis key, and paste its "sha256:..." here`)
				return
			}
			if err != nil || len(sum) != sha256.Size {
				d.fail(n.At, "a hash is sha256: and 64 hexadecimal digits; run tamis key to make one")
				return
			}
			hash := [sha256.Size]byte(sum)
			if line, taken := lines[hash]; taken && !slices.Contains(p.KeyHashes, hash) {
				d.fail(n.At, "another profile has this key, on line %d; run tamis key to give each its own", line)
			}
			lines[hash] = n.At.Line
			p.KeyHashes = append(p.KeyHashes, hash)
		},
		schema: func() schema { return schema{"type": "string", "pattern": "^sha256:[0-9a-fA-F]{64}$"} },
	}
}

func (d *decoder) claims(p *Profile) form {
	value := fresh(d.word, func(n *syntax.Node, s *string) { put(&p.Claims, n.Key, append(p.Claims[n.Key], *s)) })
	values := d.filled(either(value, syntax.List, d.listOf(value)), "list the values that admit a token")
	return d.then(d.filled(d.mapOf(values), "name a claim and its values, or remove the key"), func(n *syntax.Node) {
		d.later = append(d.later, func() {
			if d.config.OIDC == nil {
				d.fail(n.KeyAt, "claims come from OIDC tokens; add oidc, with issuer and audience, at the top of the file")
			}
		})
	})
}

// profileServers is a map of label to scope, or a list of labels.
func (d *decoder) profileServers(p *Profile) form {
	scope := fresh(func(s *policy.Scope) form {
		s.Allowed = policy.All()
		return either(d.object(func() []key { return d.scopeKeys(s) }), syntax.Null, form{ignored().read, typed("null")})
	}, func(n *syntax.Node, s *policy.Scope) { d.grant(p, n.Key, n.KeyAt, s) })
	label := d.scalar(func(n *syntax.Node) { d.grant(p, n.Text, n.At, &policy.Scope{Allowed: policy.All()}) })
	labels := d.filled(d.listOf(label), "name each server that the profile may reach, or remove the key for none")
	return either(labels, syntax.Map, d.mapOf(scope))
}

func (d *decoder) grant(p *Profile, label string, at policy.Position, s *policy.Scope) {
	s.At = at
	put(&p.Servers, label, s)
	d.later = append(d.later, func() {
		if _, known := d.labels[label]; !known && len(d.errs) <= maxErrors {
			d.fail(at, "no server has the label %q%s", label, text.DidYouMean(label, slices.Sorted(maps.Keys(d.labels))))
		}
	})
}

func (d *decoder) rate(into *Rate) form {
	return form{
		read: func(n *syntax.Node) {
			count, period, _ := strings.Cut(strings.ReplaceAll(n.Text, " ", ""), "/")
			requests, err := strconv.Atoi(count)
			if *into = (Rate{requests, parsePeriod(period)}); err != nil || requests < 1 || into.Per <= 0 {
				d.fail(n.At, "rate_limit takes a number of requests per second, minute, hour or day, such as 60/minute")
			}
		},
		schema: func() schema { return schema{"type": "string", "pattern": `^[1-9][0-9]* ?/ ?[0-9a-z.]+$`} },
	}
}

func parsePeriod(s string) time.Duration {
	switch s {
	case "second", "sec", "s", "minute", "min", "m", "hour", "h", "day", "d":
		return ParseDuration("1" + s[:1])
	default:
		return ParseDuration(s)
	}
}
