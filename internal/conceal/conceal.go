// Package conceal keeps secrets out of the files and snippets that Tamis
// generates. A connection setting stays as it is only where it is plainly
// harmless; anything else becomes a variable.
//
// Settings come and go in the spelling of tamis.yaml, which [config.Parts] reads.
package conceal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Variable stands for a value that was written literally.
type Variable struct {
	Name   string
	Server string
	Holds  string // the setting, for whoever has to copy its value
}

// Concealer replaces the secrets of some servers, each with a variable of its own.
type Concealer struct {
	// Variables are those made so far, in order.
	Variables []Variable

	taken map[string]bool
}

// New returns a Concealer that reuses no name that the servers already use.
func New(servers []*config.Server) *Concealer {
	c := &Concealer{taken: map[string]bool{"TAMIS_API_KEY": true, "XAI_API_KEY": true}}
	for _, s := range servers {
		for _, part := range References(Settings(s)...) {
			c.taken[part.Variable] = true
		}
	}
	return c
}

// Settings returns all that says how to reach a server.
func Settings(s *config.Server) []config.Value {
	values := append([]config.Value{s.URL, s.Authorization, s.Command, s.Cwd}, s.Args...)
	for _, named := range []map[string]config.Value{s.Headers, s.Env} {
		for _, v := range named {
			values = append(values, v)
		}
	}
	if s.OAuth != nil {
		values = append(values, s.OAuth.ClientID, s.OAuth.ClientSecret, s.OAuth.Issuer)
	}
	return values
}

// References returns the variables that values name.
func References(values ...config.Value) []config.Part {
	var parts []config.Part
	for _, v := range values {
		parts = append(parts, config.Parts(v.Spelling())...)
	}
	return slices.DeleteFunc(parts, func(p config.Part) bool { return p.Variable == "" })
}

// URL conceals a server's URL, whole, if its user, path or query may hold a secret.
func (c *Concealer) URL(label, spelling string) string {
	return c.unless(isPlainURL, spelling, Variable{"URL", label, "the whole URL"})
}

// Secret conceals a value that is never harmless. The variable is named after name.
func (c *Concealer) Secret(label, name, holds, spelling string) string {
	return c.unless(isBlank, spelling, Variable{name, label, holds})
}

// Missing returns a variable for a value that the config does not hold.
func (c *Concealer) Missing(label, name, holds string) string {
	return c.add(Variable{name, label, holds})
}

// Authorization conceals a token, and keeps a scheme such as Bearer before it.
func (c *Concealer) Authorization(label, spelling string) string {
	scheme, token := CutScheme(spelling)
	if scheme == "" {
		return c.Secret(label, "TOKEN", "the token", token)
	}
	return scheme + " " + c.Secret(label, "TOKEN", "the token, without "+scheme, token)
}

// Header conceals a header's value.
func (c *Concealer) Header(label, name, spelling string) string {
	if strings.EqualFold(name, "Authorization") {
		return c.Authorization(label, spelling)
	}
	short := strings.TrimPrefix(strings.ToUpper(name), "X-")
	return c.Secret(label, short, "the header "+name, strings.TrimSpace(spelling))
}

// Env conceals one variable of a child's environment.
func (c *Concealer) Env(label, name, spelling string) string {
	harmless := func(s string) bool { return isBlank(s) || isSwitch(s) && !namesSecret(name) }
	return c.unless(harmless, spelling, Variable{name, label, name + " in env"})
}

// CutScheme splits "Bearer x" and its like. The scheme is "" if there is none.
func CutScheme(spelling string) (scheme, token string) {
	spelling = strings.TrimSpace(spelling)
	scheme, token, spaced := strings.Cut(spelling, " ")
	if !spaced || !among(strings.ToLower(scheme), "bearer basic token apikey api-key bot") {
		return "", spelling
	}
	return scheme, strings.TrimSpace(token)
}

// unless returns a new variable, unless what is literal in the spelling is
// harmless. Defaults that are not harmless are dropped.
func (c *Concealer) unless(harmless func(string) bool, spelling string, v Variable) string {
	parts := config.Parts(spelling)
	bare, withDefaults := masked(parts)
	switch {
	case !harmless(bare):
		return c.add(v)
	case harmless(withDefaults):
		return spelling
	}
	var kept strings.Builder
	for _, part := range parts {
		switch {
		case part.Variable == "":
			kept.WriteString(config.Escape(part.Text))
		case part.Optional && part.Text == "":
			kept.WriteString("${" + part.Variable + ":-}")
		default:
			kept.WriteString("${" + part.Variable + "}")
		}
	}
	return kept.String()
}

// add begins a name with its server's, so that no server is sent a value meant for another.
func (c *Concealer) add(v Variable) string {
	prefix, base := shouted(v.Server), shouted(v.Name)
	if prefix == "" || prefix[0] <= '9' {
		prefix = strings.TrimSuffix("MCP_"+prefix, "_")
	}
	if !strings.HasPrefix(base, prefix+"_") {
		base = prefix + "_" + base
	}
	v.Name = base
	for n := 2; c.taken[v.Name]; n++ {
		v.Name = fmt.Sprintf("%s_%d", base, n)
	}
	c.taken[v.Name] = true
	c.Variables = append(c.Variables, v)
	return "${" + v.Name + "}"
}

// shouted returns the ASCII words of s in capitals, joined by underscores.
func shouted(s string) string {
	words := strings.FieldsFunc(text.Fold(s), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.ToUpper(strings.Join(words, "_"))
}
