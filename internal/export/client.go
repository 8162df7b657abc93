package export

import (
	"maps"
	"slices"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// ForClient returns an MCP client's entries for the servers. Each runs tamis
// stdio with the flags, so Tamis itself enforces the whole scope.
func ForClient(cfg *config.Config, servers []Server, flags []string) (*Snippet, error) {
	shared := []config.Value{cfg.DatabaseURL}
	if e := cfg.Embeddings; e != nil {
		shared = append(shared, e.BaseURL, e.APIKey)
	}
	snippet := new(Snippet)
	var entries object
	for _, s := range servers {
		if s.Refusal != nil {
			return nil, s.Refusal
		}
		env := passed(conceal.References(append(conceal.Settings(s.Server), shared...)...))
		if len(env) > 0 {
			snippet.Notes = []string{"if your client does not expand ${NAME} in env, write the values there"}
		}
		args := slices.Concat([]string{"stdio"}, flags, []string{"--server", s.Label})
		entries = append(entries, member{s.Label, object{{"command", "tamis"}, {"args", args}, {"env", env}}.filled()})
	}
	snippet.Text = object{{"mcpServers", entries}}.document()
	return snippet, nil
}

// passed returns the env that hands variables on to Tamis. Their defaults stay
// in the config, where an empty value selects them.
func passed(variables []config.Part) object {
	required := map[string]bool{}
	for _, v := range variables {
		required[v.Variable] = required[v.Variable] || !v.Optional
	}
	var env object
	for _, name := range slices.Sorted(maps.Keys(required)) {
		reference := "${" + name + ":-}"
		if required[name] {
			reference = "${" + name + "}"
		}
		env = append(env, member{name, rawjson.Quote(reference)})
	}
	return env
}
