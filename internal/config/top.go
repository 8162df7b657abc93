package config

import (
	"errors"
	"math"
	"net"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

func (d *decoder) topKeys() []key {
	c := d.config
	return []key{
		{"servers", d.mapOf(d.server()), "The MCP servers, by label."},
		{"models", d.mapOf(d.model()), "The models, by the name that requests use. Globs are allowed; the first match wins."},
		{"profiles", d.mapOf(d.profile()), "Each application's keys and rights. A profile can only narrow the servers."},
		{"allow_urls", d.texts(&c.AllowURLs, origin), "The private origins that a request's server_url may name."},
		{"allow_origins", d.texts(&c.AllowOrigins, origin), "The origins of the web pages that may call the gateway."},
		{"allow_hosts", d.texts(&c.AllowHosts, host), "The host names, besides loopback's, under which a gateway with no key may be reached."},
		{"oidc", d.object(d.oidcKeys, "issuer", "audience"), "The identity provider whose tokens callers may present."},
		{"audit", d.object(d.auditKeys), "The record of calls."},
		{"database_url", d.value(&c.DatabaseURL, asIs), "A PostgreSQL URL. Empty means SQLite in the state folder."},
		{"embeddings", d.object(d.embeddingsKeys, "base_url", "model"), "An OpenAI-compatible embeddings endpoint for tool search."},
		{"limits", d.object(d.limitKeys), "Bounds on the work of one request."},
		{"check", d.object(d.checkKeys), "Settings of tamis check."},
		{"$schema", ignored(), "The JSON Schema that an editor should use."},
	}
}

func (d *decoder) texts(into *[]string, refine refiner) form {
	return d.listOf(d.resolved(func(s string) { *into = append(*into, s) }, refine))
}

func (d *decoder) oidcKeys() []key {
	oidc := new(OIDC)
	d.config.OIDC = oidc
	return []key{
		{"issuer", d.resolved(set(&oidc.Issuer), httpURL), "The provider's URL, as in its tokens' iss claim."},
		{"audience", d.resolved(set(&oidc.Audience), notEmpty), "The value that a token's aud claim must hold."},
	}
}

func (d *decoder) auditKeys() []key {
	audit := &d.config.Audit
	path := fresh(func(v *Value) form { return d.value(v, d.auditPath) },
		func(_ *syntax.Node, v *Value) { audit.Path, audit.PathErr = v.Resolve() })
	return []key{
		{"enabled", d.flag(func(on bool) { audit.Disabled = !on }), "Whether calls are recorded."},
		{"path", path, `The log file, or "-" or stdout for standard output.`},
		{"arguments", d.flag(set(&audit.Arguments)), "Record the arguments' values, not only their digest."},
		{"max_size", d.size(set(&audit.MaxBytes)), "The size at which the file is rotated."},
		{"keep", d.integer(&audit.Keep, 100_000), "How many rotated files are kept."},
	}
}

func (d *decoder) auditPath(s string) (string, error) {
	if s == "-" || s == "stdout" {
		return "-", nil
	}
	return d.path(s)
}

func (d *decoder) embeddingsKeys() []key {
	e := new(Embeddings)
	d.config.Embeddings = e
	return []key{
		{"base_url", d.value(&e.BaseURL, httpURL), "The API's root, such as http://127.0.0.1:8080/v1."},
		{"model", d.word(&e.Model), "The embedding model's name."},
		{"api_key", d.credential(&e.APIKey), "The endpoint's key, if it needs one."},
	}
}

func (d *decoder) limitKeys() []key {
	l := &d.config.Limits
	return []key{
		{"request_size", d.size(set(&l.RequestBytes)), "The largest request body."},
		{"in_flight_size", d.size(set(&l.InFlightBytes)), "The most bytes held at once by request bodies, beyond the first 64 KiB of each, and by answers over 64 KiB that are being written."},
		{"result_size", d.size(set(&l.ResultBytes)), "The largest message from a server."},
		{"model_result_size", d.size(func(n int64) { l.ModelResultBytes = int(min(n, math.MaxInt32)) }), "How much of one result's text the model gets."},
		{"max_turns", d.integer(&l.MaxTurns, 100_000), "The most model turns that call servers, in one response."},
		{"max_requests", d.integer(&l.MaxRequests, 10_000_000), "The most requests in progress at once, open streams included."},
		{"max_server_calls", d.integer(&l.MaxServerCalls, 10_000_000), "The most calls in progress at once on one server, for one profile."},
		{"call_timeout", d.duration(&l.CallTimeout), "The time allowed for one tool call."},
		{"model_timeout", d.duration(&l.ModelTimeout), "The time allowed for one model turn."},
		{"catalog_ttl", d.duration(&l.CatalogTTL), "How long a server's tool list is trusted."},
		{"approval_ttl", d.duration(&l.ApprovalTTL), "How long a request for approval stays valid."},
		{"retention", d.duration(&l.Retention), "How long stored responses are kept."},
	}
}

func (d *decoder) checkKeys() []key {
	level := fresh(
		func(s *Severity) form { return d.oneOf(set(&s.Level), "error", "warning", "note", "off") },
		func(n *syntax.Node, s *Severity) {
			s.Check, s.At = n.Key, n.KeyAt
			d.config.Check.Severities = append(d.config.Check.Severities, *s)
		})
	return []key{{"severity", d.mapOf(level), "The level of each check, by its id."}}
}

func httpURL(s string) (string, error) {
	s = strings.TrimSpace(s)
	_, err := netguard.ParseURL(s)
	return s, err
}

// origin refuses a path rather than drop it, which would allow more than was written.
func origin(s string) (string, error) {
	u, err := netguard.ParseURL(s)
	if err != nil {
		return "", err
	}
	if u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
		return "", errors.New("only a whole origin can be allowed; write " + netguard.Origin(u))
	}
	return netguard.Origin(u), nil
}

func host(s string) (string, error) {
	if net.ParseIP(s) != nil {
		return s, nil
	}
	if _, err := netguard.ParseURL("http://" + s); err != nil || strings.ContainsAny(s, "/*@?#") {
		return "", errors.New("write a host name alone, such as tamis.internal, with no scheme, path or wildcard")
	}
	return strings.ToLower(s), nil
}
