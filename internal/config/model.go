package config

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (d *decoder) model() form {
	return fresh(func(m *Model) form {
		return d.object(func() []key { return d.modelKeys(m) }, "provider")
	}, d.addModel)
}

func (d *decoder) modelKeys(m *Model) []key {
	quirk := form{func(n *syntax.Node) { put(&m.Quirks, n.Key, d.data(n)) }, ignored().schema}
	return []key{
		{"provider", d.oneOf(set(&m.Provider), provider.Names()...), "The kind of API: " + english.WordSeries(provider.Names(), "or") + "."},
		{"base_url", d.value(&m.BaseURL, httpURL), "The API's root. The default is the provider's own."},
		{"api_key", d.credential(&m.APIKey), "The API's key. On the provider's own URL, the default is its usual variable."},
		{"headers extra_headers", d.headers(&m.Headers), "Headers sent with every request to the provider."},
		{"model", d.word(&m.Model), "The provider's name for the model. The default is the request's."},
		{"hosted_tools", d.then(d.words(&m.HostedTools), d.noHostedMCP), "The provider-run tool types that requests may use, such as web_search."},
		{"quirks", d.mapOf(quirk), "Overrides of what Tamis knows about the provider, by name."},
	}
}

func (d *decoder) noHostedMCP(n *syntax.Node) {
	for _, item := range n.Children {
		if strings.HasPrefix(strings.ToLower(item.Text), "mcp") {
			d.fail(item.At, "a provider that called MCP servers itself would go round the allow-list; remove this, and Tamis serves mcp entries")
		}
	}
}

func (d *decoder) addModel(n *syntax.Node, m *Model) {
	m.Name = policy.Pattern{Text: d.verbatim(n.Key, n.KeyAt), At: n.KeyAt}
	d.config.Models = append(d.config.Models, m)
	quirks, err := provider.Lookup(m.Provider, nil)
	if err != nil {
		return // reported where provider was read
	}
	for _, quirk := range n.Get("quirks").Members() {
		if _, err := provider.Lookup(m.Provider, map[string]jsontext.Value{quirk.Key: m.Quirks[quirk.Key]}); err != nil {
			d.fail(quirk.KeyAt, "%v", err)
		}
	}
	if quirks.BaseURL == "" && n.Get("base_url") == nil {
		d.fail(n.KeyAt, "model %q needs base_url, such as http://127.0.0.1:8080/v1, since %s has no usual address", n.Key, m.Provider)
	}
	if n.Get("api_key") == nil && quirks.KeyVariable != "" && isVendors(m.BaseURL, quirks.BaseURL) {
		d.credential(&m.APIKey).read(implied("api_key", quirks.KeyVariable, n.KeyAt))
	}
}

// isVendors reports whether base is on the vendor's origin, the only one that
// may get the vendor's key without being told to.
func isVendors(base Value, vendor string) bool {
	if !base.IsSet() {
		return true
	}
	ours, err := netguard.ParseURL(base.expanded)
	theirs, vendorErr := netguard.ParseURL(vendor)
	return cmp.Or(err, vendorErr) == nil && netguard.Origin(ours) == netguard.Origin(theirs)
}

// defaultModel lets XAI_API_KEY stand in for a models key.
func (d *decoder) defaultModel() {
	if apiKey, _ := d.getenv("XAI_API_KEY"); apiKey == "" {
		return
	}
	m := &Model{Name: policy.Pattern{Text: "grok-*"}, Provider: "xai"}
	d.credential(&m.APIKey).read(implied("XAI_API_KEY", "XAI_API_KEY", policy.Position{}))
	if base, _ := d.getenv("XAI_BASE_URL"); base != "" {
		d.value(&m.BaseURL, httpURL).read(implied("XAI_BASE_URL", "XAI_BASE_URL", policy.Position{}))
	}
	d.config.Models = append(d.config.Models, m)
}

// implied returns the setting that `key: ${variable}` would have been.
func implied(key, variable string, at policy.Position) *syntax.Node {
	return &syntax.Node{Kind: syntax.String, Text: "${" + variable + "}", At: at, Key: key, KeyAt: at}
}
