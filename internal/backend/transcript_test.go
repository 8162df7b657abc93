package backend_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tamis-mcp/tamis/internal/backend"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

var update = flag.Bool("update", false, "rewrite the golden transcripts")

func golden(t *testing.T, path string, got *txtar.Archive) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, txtar.Format(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(txtar.Format(got)), string(want))
}

// lines writes a body with one member, or one element of a list of objects, a line.
func lines(body string) []byte {
	var out []byte
	members, _ := rawjson.ParseObject([]byte(body))
	for _, m := range members {
		values := rawjson.Elements(m.Value)
		if len(values) == 0 || values[0].Kind() != '{' {
			values = []jsontext.Value{m.Value}
		}
		for _, v := range values {
			out = fmt.Appendf(out, "%s: %s\n", m.Name, v)
		}
	}
	return out
}

func TestRequestTranscripts(t *testing.T) {
	tide, sites := call("call_a", "sea__get_tide", `{"port":"Bergen"}`), call("call_b", "sea__list_sites", "")
	failed := result(sites, words("Error: no such depot"))
	failed.Call.Status = convo.Failed
	req := question(true, convo.Say(convo.Assistant, "Looking."), tide, sites,
		result(tide, words("06:10"), convo.Part{Kind: convo.Image, URL: png}), failed)
	req.Instructions = "Be brief."
	req.Items[0].Parts = append(req.Items[0].Parts, convo.Part{Kind: convo.Image, URL: "https://example.test/bay.png", Detail: "low"},
		convo.Part{Kind: convo.File, Filename: "port.txt", URL: "data:text/plain;base64,QmVyZ2Vu"})
	req.Items = append([]convo.Item{convo.Say(convo.System, "sea: tides only")}, req.Items...)
	req.Functions = append(req.Functions, convo.Function{Name: "callers_own", Strict: new(true)})
	req.Settings = convo.Settings{
		MaxOutputTokens: 500, Temperature: new(0.0), TopP: new(0.9), FrequencyPenalty: new(0.5), PresencePenalty: new(0.25),
		Seed: new(int64(7310582946120937473)), Stop: []string{"END"}, ParallelCalls: new(false),
		ReasoningEffort: "low", ReasoningSummary: "auto", Verbosity: "low", User: "u1", PromptCacheKey: "k1",
		Format: &convo.Format{Name: "tide", Strict: new(true), Schema: []byte(`{"type":"object","properties":{"hour":{"type":"integer","minimum":0}}}`)},
		Extra:  rawjson.Object{{Name: "service_tier", Value: []byte(`"flex"`)}, {Name: "include", Value: []byte(`["no_inline_citations"]`)}},
	}
	for _, name := range provider.Names() {
		t.Run(name, func(t *testing.T) {
			warnings, err := open(t, modeltest.New(t).Model("mock", name)).Vet(req)
			if err != nil {
				t.Fatal(err)
			}
			golden(t, "testdata/requests/"+name+".txtar", &txtar.Archive{Files: []txtar.File{
				{Name: "warnings", Data: []byte(strings.Join(warnings, "\n"))},
				{Name: "body", Data: lines(sent(t, name, req).Body)},
			}})
		})
	}
}

// A reply transcript is named for its provider. It holds a reply, whole or with
// the data of one event a line; what that is read as; and how it is sent back.
func TestReplyTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/replies/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			name, _, _ := strings.Cut(filepath.Base(path), "_")
			reply := archive.Files[0]
			for _, newline := range []string{"\n", "\r\n", "\r"} {
				raw := string(reply.Data)
				if reply.Name == "stream" {
					raw = strings.ReplaceAll(": still here\n\ndata:"+strings.ReplaceAll(strings.TrimSpace(raw), "\n", "\n\ndata: ")+"\n\n", "\n", newline)
				}
				archive.Files = append(archive.Files[:1], roundTrip(t, name, raw)...)
				golden(t, path, archive)
			}
		})
	}
}

func roundTrip(t *testing.T, provider, reply string) []txtar.File {
	model := modeltest.New(t, modeltest.Turn{Raw: reply}, modeltest.Say("ok"))
	b := open(t, model.Model("mock", provider))
	out := run(t, b, question(true))
	read := txtar.File{Name: "read", Data: fmt.Appendf(nil, "%s\nusage %s", strings.ReplaceAll(out.String(), "; ", "\n"), rawjson.Of(out.usage))}
	if out.err != nil {
		return []txtar.File{read}
	}
	history := out.items
	for _, item := range out.items {
		if item.Call != nil {
			history = append(history, result(item, words("r")))
		}
	}
	run(t, b, &convo.Request{Model: "mock", Items: history})
	// Ids that the gateway made up differ from run to run.
	body := regexp.MustCompile(`call_[A-Z2-7]{26}`).ReplaceAllString(model.Last().Body, "call_NEW")
	return []txtar.File{read, {Name: "sent back", Data: lines(body)}}
}

// FuzzReply checks that no reply breaks the promises that run checks.
func FuzzReply(f *testing.F) {
	paths, _ := filepath.Glob("testdata/replies/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(archive.Files[0].Data))
	}
	var reply atomic.Pointer[string]
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(*reply.Load(), "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		io.WriteString(w, *reply.Load())
	}))
	f.Cleanup(model.Close)
	backends := backendsAt(f, model.URL)
	f.Fuzz(func(t *testing.T, data string) {
		data = strings.ReplaceAll(data, "overloaded", "") // which would be waited out
		for _, body := range []string{data, "data:" + strings.ReplaceAll(data, "\n", "\n\ndata:") + "\n\n"} {
			reply.Store(&body)
			for _, b := range backends {
				run(t, b, question(true))
			}
		}
	})
}

// backendsAt returns a backend of each dialect, in the order of modeltest.Providers.
func backendsAt(t testing.TB, url string) (backends []*backend.Backend) {
	for _, name := range modeltest.Providers() {
		backends = append(backends, open(t, &config.Model{Name: policy.Pattern{Text: "mock"}, Provider: name, BaseURL: config.Literal(url)}))
	}
	return backends
}
