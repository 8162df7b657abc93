package acceptance

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/policy"
)

var probes = map[string]probe{
	"/v1":          {responsesProbe("/v1", false), true},
	"/v1 streamed": {responsesProbe("/v1", true), true},
	"/openai/v1":   {responsesProbe("/openai/v1", true), true},
	"gRPC":         {grpcProbe, true},
	"/mcp/LABEL":   {try: eachServerProbe},
	"/mcp":         {try: allServersProbe},
	"stdio":        {try: stdioProbe},
}

func responsesProbe(base string, stream bool) func(*scenario) string {
	return func(s *scenario) string {
		var entries []string
		for i, label := range s.labels() {
			url := []string{s.servers[label].URL, ""}[i]
			entries = append(entries, entry(label, url, `"require_approval":"never"`, `"allowed_tools":`+quote(s.request[label].allowed)))
		}
		before := len(s.model.Requests())
		out := s.Post(base+"/responses", `{"model":"mock","stream":`+quote(stream)+","+tools(entries...)+"}", "Authorization", "Bearer "+profileKey)
		if out.Status != http.StatusOK || strings.Contains(out.Body, "response.failed") {
			s.t.Fatalf("%d %.2000s", out.Status, out.Body)
		}
		return s.model.Requests()[before].Body
	}
}

func grpcProbe(s *scenario) string {
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(s.URL, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close()
	written := `model: "mock" messages {role: ROLE_USER content {text: "Go."}}`
	for _, label := range s.labels() {
		written += fmt.Sprintf(" tools {mcp {server_label: %q server_url: %q allowed_tool_names: %s}}",
			label, s.servers[label].URL, quote(append([]string{}, s.request[label].allowed...)))
	}
	var req xaipb.Request
	before := len(s.model.Requests())
	ctx := metadata.AppendToOutgoingContext(s.t.Context(), "authorization", "Bearer "+profileKey)
	if err := cmp.Or(prototext.Unmarshal([]byte(written), &req), conn.Invoke(ctx, "/xai_api.Chat/GetCompletion", &req, new(xaipb.Completion))); err != nil {
		s.t.Fatal(err)
	}
	return s.model.Requests()[before].Body
}

type withKey struct{}

func (withKey) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+profileKey)
	return http.DefaultTransport.RoundTrip(r)
}

func (s *scenario) overHTTP(path string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.URL + path, HTTPClient: &http.Client{Transport: withKey{}}, DisableStandaloneSSE: true}
}

// tryAsClient lists, then calls every tool under each of the prefixes.
func (s *scenario) tryAsClient(transport mcp.Transport, revision string, prefixes ...string) (shown string, err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "probe", Version: "1"}, nil)
	session, err := client.Connect(s.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		return "", err
	}
	defer session.Close()
	listed, err := session.ListTools(s.t.Context(), nil)
	if err != nil {
		return "", err
	}
	for _, prefix := range prefixes {
		for tool := range universe {
			for arguments := range attempts {
				session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: prefix + tool, Arguments: json.RawMessage(arguments)})
			}
		}
	}
	return quote(listed) + session.InitializeResult().Instructions, nil
}

func eachServerProbe(s *scenario) (shown string) {
	for label := range s.servers {
		seen, err := s.tryAsClient(s.overHTTP("/mcp/"+label), "2025-06-18", "")
		if _, reached := s.profile[label]; reached != (err == nil) {
			s.t.Errorf("/mcp/%s: %v", label, err)
		}
		shown += seen
	}
	return shown
}

func allServersProbe(s *scenario) string {
	shown, err := s.tryAsClient(s.overHTTP("/mcp"), "", "a__", "b__")
	if err != nil {
		s.t.Error(err)
	}
	return shown
}

func stdioProbe(s *scenario) string {
	stdin, toGateway := io.Pipe()
	fromGateway, stdout := io.Pipe()
	served := make(chan error)
	go func() {
		err := s.ServeStdio(context.Background(), policy.Caller{Profile: "app"}, "", stdin, stdout)
		stdout.Close()
		served <- err
	}()
	shown, err := s.tryAsClient(&mcp.IOTransport{Reader: fromGateway, Writer: toGateway}, "", "a__", "b__")
	if ended := <-served; err != nil || ended != nil {
		s.t.Error(err, ended)
	}
	return shown
}
