package backend_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// BenchmarkTurn includes the provider's side of the socket, which bare measures alone.
func BenchmarkTurn(b *testing.B) {
	replies := map[string]string{
		"responses":   `{"status":"completed","output":[{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{\"port\":\"Cork\"}"}],"usage":{"input_tokens":9,"output_tokens":3}}`,
		"completions": `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{\"port\":\"Cork\"}"}}]}}],"usage":{"prompt_tokens":9,"completion_tokens":3}}`,
		"messages":    `{"content":[{"type":"tool_use","id":"c","name":"f","input":{"port":"Cork"}}],"stop_reason":"tool_use","usage":{"input_tokens":9,"output_tokens":3}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, replies[path.Base(r.URL.Path)])
	}))
	defer server.Close()

	b.Run("bare", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			resp, err := server.Client().Post(server.URL+"/responses", "application/json", strings.NewReader("{}"))
			if err != nil {
				b.Fatal(err)
			}
			io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
	})
	for i, backend := range backendsAt(b, server.URL) {
		for _, turns := range []int{1, 200, 2000} {
			req := question(false)
			for n := range turns {
				c := call(fmt.Sprint("call_", n), "sea__get_tide", `{"port":"Bergen"}`)
				req.Items = append(req.Items, c, result(c, words(strings.Repeat("High tide at 06:10. ", 10))),
					convo.Say(convo.Assistant, "At ten past six."), convo.Say(convo.User, "And tomorrow?"))
			}
			b.Run(fmt.Sprintf("%s/turns=%d", modeltest.Providers()[i], turns), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					for _, err := range backend.Turn(b.Context(), req) {
						if err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}
