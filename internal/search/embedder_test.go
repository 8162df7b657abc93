package search

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// endpoint embeds "xylophone" near invoices, and lists its vectors backwards.
type endpoint struct {
	mu      sync.Mutex
	batches [][]string
	padding int // extra dimensions
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer secret-key" {
		http.Error(w, "refused "+r.Header.Get("Authorization")+" at "+r.URL.Path, http.StatusUnauthorized)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.batches = append(e.batches, request.Input)
	var data []any
	for i, input := range slices.Backward(request.Input) {
		values := []float64{3, 0}
		if strings.Contains(input, "xylophone") || strings.Contains(input, "invoices") {
			values = []float64{1, 5}
		}
		data = append(data, map[string]any{"index": i, "embedding": append(values, make([]float64, e.padding)...)})
	}
	json.NewEncoder(w).Encode(map[string]any{"data": data})
}

// take returns the texts that have been embedded since it was last called.
func (e *endpoint) take() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts := slices.Concat(e.batches...)
	e.batches = nil
	return texts
}

func serve(t *testing.T, handler http.Handler) (EmbedderOptions, *bytes.Buffer) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	log := new(bytes.Buffer)
	return EmbedderOptions{
		BaseURL: server.URL + "/v1/", Model: "small", APIKey: "secret-key",
		CacheDir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(log, nil)),
	}, log
}

func wantFound(t *testing.T, index *Index, query string, want ...string) {
	t.Helper()
	if got := names(index.docs, index.Search(t.Context(), query, 1)); !slices.Equal(got, want) {
		t.Errorf("%q finds %v, want %v", query, got, want)
	}
}

func TestMeaningJoinsWords(t *testing.T) {
	opts, _ := serve(t, new(endpoint))
	index := NewIndex(sampleDocuments(), NewEmbedder(opts))
	wantFound(t, index, "xylophone", "list_invoices")
	wantFound(t, index, "delete a contact", "delete_contact")
}

func TestEachToolIsEmbeddedOnce(t *testing.T) {
	e := new(endpoint)
	opts, _ := serve(t, e)
	docs := sampleDocuments()
	for i := range 2 * batchSize {
		docs = append(docs, document("s", fmt.Sprint("filler", i), "", `{}`))
	}
	index := NewIndex(docs, NewEmbedder(opts))
	if sent := e.take(); sent != nil {
		t.Fatalf("%q sent before any search", sent)
	}
	var searches sync.WaitGroup
	for i := range 4 {
		searches.Go(func() { wantFound(t, index, fmt.Sprint("xylophone ", i), "list_invoices") })
	}
	searches.Wait()
	if requests := len(e.batches); requests != 4+3 || len(e.take()) != 4+len(docs) {
		t.Errorf("%d requests, want one for each query and three for the tools", requests)
	}

	files, _ := filepath.Glob(filepath.Join(opts.CacheDir, cacheFormat, "*", "*"))
	if len(files) != len(docs) {
		t.Fatalf("%d files, want one for each of %d tools and none for a query", len(files), len(docs))
	}
	if info, _ := os.Stat(files[0]); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("a file has mode %v", info.Mode())
	}
	os.Truncate(files[0], 8)
	docs = append(docs, document("s", "delete_contact", "Reworded.", `{}`))
	wantFound(t, NewIndex(docs, NewEmbedder(opts)), "xylophone", "list_invoices")
	if sent := e.take(); len(sent) != 3 {
		t.Errorf("a new process sent %q, want the query, the damaged vector's text and the changed tool", sent)
	}

	opts.Model = "large"
	wantFound(t, NewIndex(docs, NewEmbedder(opts)), "xylophone", "list_invoices")
	if sent := e.take(); len(sent) != 1+len(docs) {
		t.Errorf("another model got %d texts, want them all", len(sent))
	}
}

func TestAnotherModelUnderTheSameName(t *testing.T) {
	e := new(endpoint)
	opts, log := serve(t, e)
	index := NewIndex(sampleDocuments(), NewEmbedder(opts))
	wantFound(t, index, "xylophone", "list_invoices")
	e.mu.Lock()
	e.padding = 3
	e.mu.Unlock()
	wantFound(t, index, "a xylophone", "list_invoices")
	if log.Len() > 0 {
		t.Error(log)
	}
}

func TestFailingEndpointLeavesTheWords(t *testing.T) {
	reply := func(body string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, body) })
	}
	for want, handler := range map[string]http.Handler{
		"HTTP 401":          new(endpoint),
		"reading its reply": reply("<html>"),
		"0 vectors for 1":   reply(`{"data":[]}`),
		"an empty vector":   reply(`{"data":[{"embedding":[0,0]}]}`),
		"EOF":               http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		opts, log := serve(t, handler)
		opts.BaseURL += "secret-path"
		index := NewIndex(sampleDocuments(), NewEmbedder(opts))
		wantFound(t, index, "delete a contact", "delete_contact")
		wantFound(t, index, "xylophone")
		if got := log.String(); strings.Count(got, "words alone") != 1 || !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("want one warning with %q and no secret, got %s", want, got)
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestSilentEndpointDelaysOneSearchAndIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := true
		embedder := NewEmbedder(EmbedderOptions{BaseURL: "http://embeddings.invalid/v1", APIKey: "secret-key"})
		embedder.client.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
			if silent {
				<-r.Context().Done()
				return nil, r.Context().Err()
			}
			recorder := httptest.NewRecorder()
			new(endpoint).ServeHTTP(recorder, r)
			return recorder.Result(), nil
		})
		index, started := NewIndex(sampleDocuments(), embedder), time.Now()
		wantFound(t, index, "delete a contact", "delete_contact")
		wantFound(t, index, "xylophone")
		if waited := time.Since(started); waited != patience {
			t.Errorf("two searches waited %s, want %s", waited, patience)
		}
		silent = false
		time.Sleep(pause)
		wantFound(t, index, "xylophone", "list_invoices")
	})
}

func TestPruneKeepsTheNewest(t *testing.T) {
	c := newCache(t.TempDir(), "model", nil)
	for i, passage := range []string{"old", "new"} {
		c.put(passage, vector{1}, lasting)
		os.Chtimes(filepath.Join(c.dir, digest(passage)), time.Time{}, time.Unix(int64(1000+i), 0))
	}
	c.prune(1)
	c.memory.Purge()
	if c.get("old", lasting) != nil || c.get("new", lasting) == nil {
		t.Error("want only the newer vector")
	}
}

func FuzzVectors(f *testing.F) {
	f.Add([]byte(`{"data":[{"index":0,"embedding":[1e300,-2]}]}`))
	f.Add(vector{1, 2}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if v := decodeVector(data); v != nil && !bytes.Equal(v.encode(), data) {
			t.Errorf("%x decodes to %v", data, v)
		}
		if vectors, err := readVectors(bytes.NewReader(data), 1); err == nil && !(vectors[0].dot(vectors[0]) > 0.5) {
			t.Errorf("%s gives %v, which is not of length one", data, vectors[0])
		}
	})
}
