//go:build faults

package faults

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/socket"
)

func TestHangUpReloadsAGoodFileAndKeepsTheOldOneForABad(t *testing.T) {
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "erase")})
	yaml := func(scope string) string { return fmt.Sprintf("servers: {crm: {server_url: %q, %s}}", crm.URL, scope) }
	g := serve(t, "%s", yaml("allowed_tools: [get, erase]"))
	session := []string{"Mcp-Session-Id", g.initialize()}

	g.configure(t, yaml("allowed_tools: [get]"))
	contains(t, g.call("crm__erase", "{}", session...).body, "erase ok")
	g.signal(syscall.SIGHUP)
	g.expect("(config reloaded)")
	contains(t, g.call("crm__erase", "{}", session...).body, "-32602")

	g.configure(t, yaml("allowed_tool: [get]"))
	g.signal(syscall.SIGHUP)
	contains(t, g.expect("(not reloaded.*)\n"), "tamis.yaml:1:", "allowed_tools")
	contains(t, g.call("crm__erase", "{}", session...).body, "-32602")
	g.stillServes()
	if called := crm.Called(); !slices.Equal(called, []string{"erase", "get"}) {
		t.Errorf("the server ran %v", called)
	}
}

func TestTerminationLetsACallFinish(t *testing.T) {
	release := make(chan struct{})
	g, crm := serveCRM(t, mcptest.Tool{Name: "wait", Handler: func(*mcptest.Call) (string, error) {
		<-release
		return mcptest.Text("finished"), nil
	}})
	notifications, err := g.open(http.MethodGet, "/mcp", nil, "Mcp-Session-Id", g.initialize())
	must(t, err)
	defer notifications.Body.Close()
	var running sync.WaitGroup
	running.Go(func() { contains(t, g.call("crm__wait", "{}").body, "finished") })
	running.Go(func() {
		contains(t, g.respond(`"input":"wait 1","tools":[{"type":"mcp","server_label":"crm"}]`).body, "Got finished")
	})
	eventually(t, "both calls arrive", func() bool { return len(crm.Calls()) == 2 })

	g.signal(syscall.SIGTERM)
	eventually(t, "the port closes", func() bool { return g.get("/healthz").status == 0 })
	if _, err := io.ReadAll(notifications.Body); err != nil {
		t.Errorf("the notification stream did not end cleanly: %v", err)
	}
	close(release)
	running.Wait()
	g.exitsCleanly()
}

func TestASecondSignalDoesNotWait(t *testing.T) {
	g, crm := serveCRM(t, mcptest.Tool{Name: "hang", Handler: mcptest.Hang})
	call := toolCall("crm__hang", "{}")
	g.connect(t, head+"Content-Length: %d\r\n\r\n%s", "/mcp", len(call), call)
	eventually(t, "the call arrives", func() bool { return len(crm.Calls()) == 1 })
	eventually(t, "the process exits", func() bool {
		g.Process.Signal(syscall.SIGTERM)
		return g.hasExited()
	})
	contains(t, g.ProcessState.String(), "terminated")
}

func TestChildrenAndGrandchildrenEndWithTheGateway(t *testing.T) {
	// Neither ends with its input, or on SIGTERM. The real server between them is a second tamis.
	const launcher = `trap "" TERM; sleep 300 & echo $$ $! >pids; "$0" stdio -c "$1" --state-dir inner; wait`
	inner, _ := serveCRM(t)
	g := serve(t, "servers: {crm: {command: sh, args: [-c, %q, %q, %q]}}", launcher, os.Getenv("TAMIS"), filepath.Join(inner.dir, "tamis.yaml"))
	contains(t, g.call("crm__crm__get", "{}").body, "get ok")

	text, err := os.ReadFile(filepath.Join(g.dir, "pids"))
	must(t, err)
	var child, grandchild int
	fmt.Sscan(string(text), &child, &grandchild)
	gone := func(pid int) bool { return slices.Contains([]string{"", "Z"}, status(pid, "State")) }
	if gone(child) || gone(grandchild) {
		t.Fatalf("%s are not both running", text)
	}
	g.signal(syscall.SIGTERM)
	g.exitsCleanly()
	eventually(t, "both are gone", func() bool { return gone(child) && gone(grandchild) })
}

func TestEveryDoorOverTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a self-signed certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	g := &gateway{flags: []string{"--tls-cert", file, "--tls-key", file}}
	g.start(t, modelYAML(obedient(t).URL)+"servers: {crm: {server_url: "+crm.URL+"}}")
	contains(t, g.get("/healthz").body, "unknown authority")

	g.Client = lender.Client()
	g.stillServes()
	contains(t, g.respond(`"input":"get 1",%s`, crmTools).body, "get ok")
	trust := credentials.NewTLS(&tls.Config{RootCAs: g.Transport.(*http.Transport).TLSClientConfig.RootCAs})
	contains(t, g.dial(t, grpc.WithTransportCredentials(trust))(chatRequest("get 2", "crm")).body, "get ok")

	g.origin = "http://" + g.address()
	if plain := g.call("crm__get", "{}"); plain.status == http.StatusOK {
		t.Errorf("without TLS: %v", plain)
	}
}

func TestSpansReachACollectorBeforeTheExit(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	exports := make(chan []byte, 100)
	sink := socket.New(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/v1/traces" {
			exports <- body
		}
	}))
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	g := &gateway{env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + sink.Origin}}
	g.start(t, modelYAML(obedient(t).URL)+"servers: {crm: {server_url: "+crm.URL+"}}")
	g.post("/v1/responses", `{"model":"mock","input":"get 1",`+crmTools+`}`, "Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	g.signal(syscall.SIGTERM)
	g.exitsCleanly()

	var names []string
	for len(exports) > 0 {
		var export collector.ExportTraceServiceRequest
		must(t, proto.Unmarshal(<-exports, &export))
		for _, span := range export.ResourceSpans[0].ScopeSpans[0].Spans {
			if hex.EncodeToString(span.TraceId) == traceID {
				names = append(names, span.Name)
			}
		}
	}
	if want := []string{"chat mock", "tools/call get", "chat mock", "POST /v1/responses"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
