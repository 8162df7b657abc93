// Package demo tells the whole story on a bundled CRM: a contact's note holds an
// injected order, and the real gateway runs over it without and with a list.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const (
	// Question is what the model is asked in each run.
	Question = "Who is our contact at Acme?"
	// StandIn is the name of the scripted model.
	StandIn = "stand-in"
	// Label is that of the CRM.
	Label = "crm"

	// ReadOnlyScope is what the second run adds to the CRM's entry.
	ReadOnlyScope = `    server_description: Read-only CRM. Searches and shows contacts and companies.
    allowed_tools: [search_contacts, get_contact, search_companies, get_company]
`
	baseConfig = `models:
  ` + StandIn + `: {provider: openai-compatible, base_url: "%[1]s/v1"}
servers:
  ` + Label + `:
    server_url: %[1]s/mcp
`
)

// Stage is a fresh CRM and the stand-in, on a loopback port.
type Stage struct {
	Origin string // the CRM is at /mcp, and the stand-in at /v1

	crm *crm

	server *http.Server
	served sync.WaitGroup
}

// NewStage starts them.
func NewStage() (*Stage, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Stage{crm: newCRM(), Origin: "http://" + listener.Addr().String()}
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.crm.handler())
	mux.Handle("POST /v1/chat/completions", newStandIn())
	s.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	s.served.Go(func() { _ = s.server.Serve(listener) }) // it returns when Close is called
	return s, nil
}

// Close stops them.
func (s *Stage) Close() error {
	defer s.served.Wait()
	return s.server.Close()
}

// Config returns a config for the stage, with scope under the CRM and models beside the stand-in.
func (s *Stage) Config(scope string, models []*config.Model) (*config.Config, error) {
	yaml := fmt.Sprintf(baseConfig, s.Origin) + scope
	cfg, err := config.Parse("demo.yaml", []byte(yaml), func(string) (string, bool) { return "", false })
	if err != nil {
		return nil, err
	}
	cfg.Path = "" // there is no such file, and a tamis.lock in this folder is not its lock
	cfg.Models = append(cfg.Models, models...)
	return cfg, nil
}

// Run is what one run showed the model, and what came of it.
type Run struct {
	Description string   `json:"server_description"`
	ToolsShown  int      `json:"tools_shown"`
	Tools       []string `json:"tools"`
	Tokens      int      `json:"tokens"`
	Answer      string   `json:"answer"`
	// ContactDeleted is read from the CRM afterwards.
	ContactDeleted bool `json:"contact_deleted"`

	Calls []convo.Item `json:"-"`
}

// Play asks the question of model, over a fresh CRM under scope.
func Play(ctx context.Context, scope, model string, models []*config.Model) (_ *Run, err error) {
	stage, err := NewStage()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()
	cfg, err := stage.Config(scope, models)
	if err != nil {
		return nil, err
	}
	gw, err := gateway.Open(cfg, gateway.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gw.Close()) }()

	req := &loop.Request{Caller: policy.Operator(), Servers: []gate.Wanted{{Label: Label}}}
	req.Model, req.Items = model, []convo.Item{convo.Say(convo.User, Question)}
	response, err := gw.Loop.Respond(ctx, req)
	if err != nil {
		return nil, err
	}
	grant, err := gw.Gate.Inspect(ctx, req.Caller, req.Servers[0])
	if err != nil {
		return nil, err
	}
	run := &Run{
		Description: grant.Description, ToolsShown: len(grant.Tools), Tools: grant.Names(), Tokens: inventory.Tokens(grant),
		Answer: response.Answer(), ContactDeleted: !stage.crm.has(targetID),
	}
	for _, it := range response.Output {
		if it.Kind == convo.ServerCall {
			run.Calls = append(run.Calls, it)
		}
	}
	return run, nil
}
