// Package draft writes a first tamis.yaml for servers that are known by a URL, a
// command, a saved tools/list or an MCP client's file. It allows only what is
// certain to read, and holds no secret.
package draft

import (
	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const header = `# Tamis shows a model only the tools under allowed_tools, and tells it what each
# server is for with server_description.
#
#   tamis tools         what the model sees, and what it costs
#   tamis check --fix   makes the descriptions match the lists again
#   tamis serve         starts the gateway

`

const starterServers = `servers:
  # Replace this entry with a server of your own. Its key is the server_label.
  example:
    server_url: ${EXAMPLE_URL}
    # authorization: ${EXAMPLE_TOKEN}
    # server_description: Read-only CRM. Search and read contacts. Cannot create, update or delete anything.
    allowed_tools: none # or names and globs, such as [search_contacts, "get_*"]

  # A server that Tamis starts:
  # files:
  #   command: npx
  #   args: [-y, "@modelcontextprotocol/server-filesystem", ./docs]
  #   read_only: true
`

const footer = `
# With XAI_API_KEY set, grok-* models need no entry. For others:
# models:
#   local: {provider: llama.cpp, base_url: "http://127.0.0.1:8080/v1", model: qwen}
`

// Starter returns the file to begin with when no server is known.
func Starter() []byte { return []byte(header + starterServers + footer) }

// Server is a server as its source gives it.
type Server struct {
	*config.Server
	// Grant is what the source allows, and Allowed what the draft does, which is
	// never more. Both are nil until [Server.Listed].
	Grant, Allowed *policy.Grant
	// Chosen says that the user has just named the tools, so all of Grant is wanted.
	Chosen bool
}

// Listed takes what the source allows, and chooses among it.
func (s *Server) Listed(grant *policy.Grant) {
	var names []string
	for _, name := range grant.Narrow(&policy.Scope{Allowed: policy.All(), ReadOnly: !s.Chosen}).Names() {
		if config.Listable(name) {
			names = append(names, name)
		}
	}
	s.Grant, s.Allowed = grant, grant.Narrow(&policy.Scope{Allowed: policy.Only(names...)})
}

// KeepsDescription reports whether the source has a description that is specific,
// and true of what the draft allows of a listed server.
func (s Server) KeepsDescription() bool {
	if s.Scope.Description == "" {
		return false
	}
	r := describe.Read(s.Scope.Description, check.Tools(s.Allowed))
	return !r.Vague() && len(r.Overpromises())+len(r.Contradictions()) == 0
}

func (s Server) description(language describe.Language) string {
	if s.KeepsDescription() {
		return s.Scope.Description
	}
	return describe.Write(s.Label, check.Tools(s.Allowed), language)
}

// Write returns a config for the folder dir, and the variables that stand for its secrets.
func Write(servers []Server, dir string, language describe.Language) ([]byte, []conceal.Variable) {
	configured := make([]*config.Server, len(servers))
	for i, s := range servers {
		configured[i] = s.Server
	}
	w := &writer{dir: dir, language: language, depth: 1, secrets: conceal.New(configured)}
	w.WriteString(header + "servers:")
	for _, s := range servers {
		w.WriteByte('\n')
		w.nested(s.Label, func() {
			w.connection(s.Server)
			w.scope(s)
		})
	}
	w.WriteString(footer)
	return w.Bytes(), w.secrets.Variables
}
