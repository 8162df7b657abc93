package mcp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// instant is a legacy server with 1,000 tools that does as little as it can.
func instant(b *testing.B, result string) string {
	tools := make([]string, 1000)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"tool%d","inputSchema":{"type":"object","properties":{"text":{"type":"string"}}}}`, i)
	}
	results := map[string][]byte{
		"initialize": []byte(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`),
		"tools/list": []byte(`{"tools":[` + strings.Join(tools, ",") + `]}`),
		"tools/call": []byte(result),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := mcpwire.Parse(body)
		switch {
		case m.Method == "notifications/initialized":
			w.WriteHeader(http.StatusAccepted)
		case results[m.Method] == nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		default:
			head := `{"jsonrpc":"2.0","id":` + string(m.ID) + `,"result":`
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(head)+len(results[m.Method])+1))
			io.WriteString(w, head)
			w.Write(results[m.Method])
			io.WriteString(w, "}")
		}
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// load repeats one request from many clients. The times include theirs and the
// server's, which are the same for the door and for the proxy beside it.
func load(b *testing.B, target, body string, headers []string) {
	pool := &http.Transport{MaxIdleConnsPerHost: 256}
	defer pool.CloseIdleConnections()
	b.ReportAllocs()
	b.SetParallelism(16)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			req, _ := http.NewRequest(http.MethodPost, target, strings.NewReader(body))
			req.Header.Set("Content-Type", "application/json")
			for i := 0; i < len(headers); i += 2 {
				req.Header.Set(headers[i], headers[i+1])
			}
			res, err := pool.RoundTrip(req)
			if err != nil {
				b.Error(err)
				return
			}
			beginning := make([]byte, len(`{"jsonrpc":"2.0","id":1,"result"`))
			io.ReadFull(res.Body, beginning)
			io.Copy(io.Discard, res.Body)
			res.Body.Close()
			if !strings.HasSuffix(string(beginning), `"result"`) {
				b.Errorf("the reply begins %s", beginning)
				return
			}
		}
	})
}

func benchmarkDoor(b *testing.B, server, method, members string) {
	gw := gatewaytest.Start(b, `servers: {s: {server_url: %q, allowed_tools: [tool1, tool2, tool3, tool4, tool5]}}`, server)
	request := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{` + members
	session := wire{gw: gw, path: "/mcp/s"}.initialize(`{}`)
	b.Run("legacy", func(b *testing.B) { load(b, gw.URL+"/mcp/s", strings.TrimSuffix(request, ",")+"}}", session.headers) })

	headers := []string{mcpwire.HeaderProtocolVersion, mcpwire.Modern, mcpwire.HeaderMethod, method, mcpwire.HeaderName, "tool1"}
	b.Run("modern", func(b *testing.B) { load(b, gw.URL+"/mcp/s", request+modernMeta+"}}", headers) })
	canElicit := strings.Replace(modernMeta, `{}`, `{"elicitation":{}}`, 1)
	b.Run("modern with elicitation", func(b *testing.B) { load(b, gw.URL+"/mcp/s", request+canElicit+"}}", headers) })
}

func benchmarkCall(b *testing.B, text string) {
	const members = `"name":"tool1","arguments":{"text":"hello"}`
	server := instant(b, mcptest.Text(text))
	benchmarkDoor(b, server, "tools/call", members+",")

	target, _ := url.Parse(server)
	pool := &http.Transport{MaxIdleConnsPerHost: 256}
	defer pool.CloseIdleConnections()
	relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: pool}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.NewResponseController(w).EnableFullDuplex()
		relay.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	b.Run("reverse proxy", func(b *testing.B) {
		load(b, proxy.URL, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{`+members+`}}`, nil)
	})
}

func BenchmarkCall(b *testing.B) { benchmarkCall(b, "hello") }

func BenchmarkMebibyteResult(b *testing.B) {
	benchmarkCall(b, strings.Repeat("lorem ipsum dolo", 1<<16))
}

func BenchmarkList(b *testing.B) { benchmarkDoor(b, instant(b, "{}"), "tools/list", "") }
