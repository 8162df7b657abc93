package console

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// listingPatience is how long the page waits for a server's tools. The listing
// goes on, and the page asks again.
const listingPatience = 15 * time.Second

// maxSummaryBytes is how much of a tool's description its row gets.
const maxSummaryBytes = 200

// outline is all that the page learns of the config: never its text, which may hold secrets.
type outline struct {
	Revision string  `json:"revision"`
	File     string  `json:"file"`
	Format   string  `json:"format"`
	Profiles []reach `json:"profiles"` // first the operator, whose name is ""
}

type reach struct {
	Name    string   `json:"name"`
	Servers []string `json:"servers"`
}

func (c *console) outline(http.ResponseWriter, *http.Request) (any, error) {
	cfg, revision := c.config()
	out := outline{revision, cfg.Path, cfg.Format, []reach{{"", c.Gate.Labels(policy.Operator())}}}
	for _, p := range cfg.Profiles {
		out.Profiles = append(out.Profiles, reach{p.Name, c.Gate.Labels(policy.Caller{Profile: p.Name})})
	}
	return out, nil
}

// subject is the server and profile that a request's query names.
type subject struct {
	cfg     *config.Config
	server  *config.Server
	profile *config.Profile // nil for the operator
	caller  policy.Caller
	grant   *policy.Grant
}

func (c *console) subject(r *http.Request) (*subject, error) {
	label, profile := r.URL.Query().Get("server"), r.URL.Query().Get("profile")
	cfg := c.Gate.Config()
	s := &subject{cfg: cfg, server: cfg.Server(label), profile: cfg.Profile(profile), caller: policy.Caller{Operator: profile == "", Profile: profile}}
	if s.server == nil {
		return nil, fault.New(fault.NotFound, "no server has the label %q", label)
	}
	if profile != "" && (s.profile == nil || !s.profile.Reaches(label)) {
		return nil, fault.New(fault.NotFound, "no profile %q reaches server %q", profile, label)
	}
	ctx, cancel := context.WithTimeout(r.Context(), listingPatience)
	defer cancel()
	var err error
	if s.grant, err = c.Gate.Inspect(ctx, s.caller, gate.Wanted{Label: label}); err != nil && ctx.Err() != nil {
		return nil, fault.New(fault.ServerFailed, "the server has not listed its tools within %v", listingPatience)
	}
	return s, err
}

// serverView is a server under the policy in force.
type serverView struct {
	inventory.Server
	Told
	Summaries []string `json:"summaries"` // one for each of Tools
	Deferred  bool     `json:"deferred"`
	Closed    string   `json:"closed,omitzero"` // why, if it is
}

func (c *console) server(_ http.ResponseWriter, r *http.Request) (any, error) {
	s, err := c.subject(r)
	if err != nil {
		return nil, err
	}
	view := serverView{Deferred: s.grant.Deferred}
	if slip := s.grant.Closed(); slip != nil {
		view.Closed = (&config.Error{At: slip.At, Message: slip.Problem()}).Error()
	} else if view.Told, err = c.Told(r.Context(), s.caller, s.server.Label); err != nil {
		return nil, err
	}
	return c.work(r.Context(), func() (any, error) {
		view.Server = inventory.Of(s.server.Label, s.grant)
		for _, published := range s.grant.Catalog.Tools {
			t, _ := s.grant.Explain(published.Name)
			view.Summaries = append(view.Summaries, text.Clip(t.Description, maxSummaryBytes))
		}
		return view, nil
	})
}

// definition returns one tool under the operator's rules. It goes as text, since
// a browser would round its numbers and reorder its keys.
func (c *console) definition(_ http.ResponseWriter, r *http.Request) (any, error) {
	s, err := c.subject(r)
	if err != nil {
		return nil, err
	}
	name := r.URL.Query().Get("tool")
	t, _ := s.grant.Explain(name)
	if t == nil {
		return nil, noSuchTool(name)
	}
	definition := t.Raw.Clone()
	if err := definition.Indent(jsontext.WithIndent("  ")); err != nil {
		return nil, err
	}
	return map[string]string{"definition": string(definition)}, nil
}

func noSuchTool(name string) error {
	return fault.New(fault.NotFound, "the server has no tool %q; refresh the page", text.Clip(name, maxSummaryBytes))
}
