package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// sharedCapabilities is what a legacy session declares, once for all the clients
// that will share it. Roots are left out: a server keeps them for the whole
// session, and some take them as the directories that they may touch.
const sharedCapabilities = `{"elicitation":{},"sampling":{}}`

// How long a server may ignore server/discover before it is sent initialize too.
const (
	probePatienceHTTP  = 2 * time.Second
	probePatienceStdio = 500 * time.Millisecond
)

// handshake finds the server's era and opens the session in it.
func (s *session) handshake(ctx context.Context, legacyFirst bool) error {
	if !legacyFirst {
		return s.probe(ctx)
	}
	err := s.initialize(ctx)
	if mayBeOtherEra(err) {
		if info, probeErr := s.discover(ctx); probeErr == nil {
			return s.beModern(info)
		}
	}
	return err
}

// probe tries the modern era first. Silence may mean a legacy server or a slow
// start, so the probe stays open while initialize is tried.
func (s *session) probe(ctx context.Context) error {
	var (
		info     *Info
		probeErr error
		probed   = make(chan struct{})
		prober   sync.WaitGroup
	)
	probeCtx, cancel := context.WithCancel(ctx)
	defer prober.Wait()
	defer cancel()
	prober.Go(func() {
		defer close(probed)
		info, probeErr = s.discover(probeCtx)
	})

	patience := probePatienceHTTP
	if s.server.endpoint.URL == nil {
		patience = probePatienceStdio
	}
	if closesWithin(probed, patience) {
		if probeErr == nil {
			return s.beModern(info)
		}
		if is[*notRun](probeErr) && !isAnswer(probeErr) && statusOf(probeErr) == 0 {
			return probeErr // the server was not reached
		}
	}
	err := s.initialize(ctx)
	if !mayBeOtherEra(err) || !closesWithin(probed, probePatienceHTTP) {
		return err
	}
	if probeErr == nil {
		return s.beModern(info)
	}
	if isTransient(probeErr) && !isTransient(err) {
		return probeErr // perhaps a modern server in passing trouble
	}
	return err
}

func closesWithin(done <-chan struct{}, d time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

// mayBeOtherEra reports whether a server took a request and turned it down.
func mayBeOtherEra(err error) bool {
	status := statusOf(err)
	return isAnswer(err) || status >= 400 && status < 500 && status != http.StatusUnauthorized && !isTransient(err)
}

func (s *session) beModern(info *Info) error {
	s.modern = true
	s.info.Store(info)
	return nil
}

func (s *session) discover(ctx context.Context) (*Info, error) {
	req := Request{Method: "server/discover"}
	result, err := s.object(ctx, &call{req: req, modern: true, own: true})
	if answer, ok := errors.AsType[*mcpwire.Error](err); ok && answer.Code == mcpwire.CodeUnsupportedVersion {
		// The refusal lists what to try instead, and a fleet in mid-upgrade may list ours.
		if data, _ := rawjson.ParseObject(answer.Data, rawjson.Lenient); listsModern(data.Get("supported")) {
			result, err = s.object(ctx, &call{req: req, modern: true, own: true})
		}
	}
	if err != nil {
		return nil, err
	}
	if !listsModern(result.Get("supportedVersions")) {
		return nil, &notRun{mcpwire.UnsupportedVersion(mcpwire.Modern), true}
	}
	return &Info{mcpwire.Modern, result.Object("capabilities"), result.Text("instructions")}, nil
}

func listsModern(revisions jsontext.Value) bool {
	return slices.ContainsFunc(rawjson.Elements(revisions), func(v jsontext.Value) bool { return rawjson.Unquote(v) == mcpwire.Modern })
}

func (s *session) initialize(ctx context.Context) error {
	result, err := s.propose(ctx, mcpwire.LatestLegacy)
	if older := counterProposal(err); older != "" {
		result, err = s.propose(ctx, older)
	}
	if err != nil {
		return err
	}
	revision := result.Text("protocolVersion")
	if !mcpwire.IsLegacy(revision) {
		return mcpwire.Errorf(mcpwire.CodeUnsupportedVersion, "the server speaks protocol revision %q, and Tamis speaks %v",
			text.Line(s.server.secrets.scrub(revision), 40), mcpwire.Revisions())
	}
	s.info.Store(&Info{revision, result.Object("capabilities"), result.Text("instructions")})
	return s.transport.send(ctx, mcpwire.Message{Method: "notifications/initialized"})
}

func (s *session) propose(ctx context.Context, revision string) (rawjson.Object, error) {
	return s.object(ctx, &call{own: true, req: Request{Method: "initialize", Params: rawjson.Object{
		{Name: "protocolVersion", Value: rawjson.Quote(revision)},
		{Name: "capabilities", Value: jsontext.Value(sharedCapabilities)},
		{Name: "clientInfo", Value: s.clientInfo},
	}}})
}

// counterProposal returns the newest older revision that a refusal of
// initialize names as supported, or "".
func counterProposal(err error) string {
	answer, ok := errors.AsType[*mcpwire.Error](err)
	if !ok {
		return ""
	}
	data, _ := rawjson.ParseObject(answer.Data, rawjson.Lenient) // it need not have any
	newest := ""
	for _, supported := range rawjson.Elements(data.Get("supported")) {
		if revision := rawjson.Unquote(supported); mcpwire.IsLegacy(revision) && revision != mcpwire.LatestLegacy {
			newest = max(newest, revision)
		}
	}
	return newest
}
