package responses_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// talker is a Chat Completions model that reads nothing, so that what a benchmark allocates is the gateway's.
func talker(w http.ResponseWriter, r *http.Request) {
	io.Copy(io.Discard, r.Body)
	if !strings.HasPrefix(r.URL.Path, "/streams") {
		io.WriteString(w, `{"choices":[{"message":{"content":"Done."},"finish_reason":"stop"}]}`)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for range 200 {
		io.WriteString(w, `data: {"id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1,"model":"m",`+
			`"choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}`+"\n\n")
	}
	io.WriteString(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
}

// BenchmarkLargeRequest is one turn of the model, stored.
func BenchmarkLargeRequest(b *testing.B) {
	model := httptest.NewServer(http.HandlerFunc(talker))
	defer model.Close()
	server := mcptest.New(b, mcptest.Options{Tools: mcptest.Tools("a", "b", "c", "d", "e"), Quiet: true})
	var servers, entries []string
	for i := range 100 {
		servers = append(servers, fmt.Sprintf("s%d: {server_url: \"%s?%[1]d\"}", i, server.URL))
		entries = append(entries, fmt.Sprintf(`{"type":"mcp","server_label":"s%d","require_approval":"never"}`, i))
	}
	g := gatewaytest.Start(b, `models:
  m: {provider: openai-compatible, base_url: %[1]s}
  streams: {provider: openai-compatible, base_url: %[1]s/streams}
servers: {%s}`, model.URL, strings.Join(servers, ", "))

	const prose = `Où en est le dossier « Acme » ?\n`
	turn := fmt.Sprintf(`{"role":"user","content":[{"type":"input_text","text":"%s"}]},`+
		`{"role":"assistant","content":[{"type":"output_text","text":"%[1]s"}]},`, strings.Repeat(prose, 10))
	for _, c := range [][2]string{
		{"200 words streamed", `"model":"streams","stream":true,"input":"Go."`},
		{"200 turns", `"model":"m","input":[` + strings.Repeat(turn, 200) + `{"role":"user","content":"Go."}]`},
		{"100 servers", `"model":"m","input":"Go.","tools":[` + strings.Join(entries, ",") + `]`},
		{"30 MiB", `"model":"m","input":"` + strings.Repeat(prose, 30<<20/len(prose)) + `"`},
	} {
		body := []byte("{" + c[1] + "}")
		send := func(b *testing.B) {
			resp, err := http.Post(g.URL+"/v1/responses", "application/json", bytes.NewReader(body))
			if err != nil || resp.StatusCode != http.StatusOK {
				b.Fatal(resp, err)
			}
			io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		b.Run(c[0], func(b *testing.B) {
			send(b) // lists the servers and opens the store
			b.ReportAllocs()
			for b.Loop() {
				send(b)
			}
		})
	}
}
