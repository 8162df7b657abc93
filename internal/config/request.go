package config

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Request is a saved API request, read so that findings can point into it.
type Request struct {
	Path    string
	Source  []byte // as in Config
	Model   string
	Servers []*Server // its mcp entries; one with no URL names a configured server
}

// LoadRequest reads the body of a Responses request from a file.
func LoadRequest(path string, getenv func(string) (string, bool)) (*Request, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, &Error{policy.Position{File: path}, "cannot read the request: " + err.Error(), err}
	}
	return ParseRequest(path, data, getenv)
}

// ParseRequest is [LoadRequest] for a file's content.
func ParseRequest(name string, data []byte, getenv func(string) (string, bool)) (*Request, error) {
	r := &Request{Path: name, Source: text.Decode(data)}
	root, _, syntaxErr := syntax.Parse(name, r.Source)
	if syntaxErr != nil {
		return nil, errorAt(syntaxErr.At, "%s", syntaxErr.Message)
	}
	if model := root.Get("model"); model != nil {
		r.Model = model.Text
	}
	d := newDecoder(name, getenv)
	// A body that was written for curl has the shell's variables.
	d.respell = func(n *syntax.Node) string {
		if scheme, variable, _ := strings.Cut(n.Text, "$"); bareVariable().MatchString(n.Text) {
			return scheme + "${" + variable + "}"
		}
		return n.Text
	}
	for _, tool := range root.Get("tools").Items() {
		if kind := tool.Get("type"); kind != nil && kind.Text == "mcp" {
			r.Servers = append(r.Servers, d.requestEntry(tool.Keep(func(n *syntax.Node) bool { return n.Kind != syntax.Null })))
		}
	}
	if len(r.Servers) == 0 {
		d.fail(root.At, `this is not a request with an MCP server; it needs "tools": [{"type": "mcp", ...}]`)
	}
	if len(d.errs) > 0 {
		return nil, joinInOrder(d.errs)
	}
	return r, nil
}

func (d *decoder) requestEntry(n *syntax.Node) *Server {
	s := &Server{Scope: policy.Scope{Allowed: policy.All()}}
	label := d.then(d.prose(&s.Label), func(n *syntax.Node) {
		s.Scope.At = n.At
		d.takeLabel(s.Label, n.At)
	})
	// The API has no word for none.
	allowed := d.filled(d.allowedTools(&s.Scope), "to allow all, remove the key; to allow none, remove the entry")
	d.object(func() []key {
		return slices.Concat([]key{
			{"type", ignored(), ""},
			{"server_label", label, "The name by which the model knows the server."},
			{"allowed_tools allowed_tool_names", allowed, ""},
		}, d.remoteKeys(s), d.scopeKeys(&s.Scope))
	}, "server_label").read(n)
	return s
}
