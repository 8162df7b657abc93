package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	batchSize      = 32 // the most that common servers accept by default
	requestTimeout = time.Minute
	maxReply       = 16 << 20
	// pause is how long an endpoint that failed is left alone, so that only one search waits for it.
	pause = 30 * time.Second
)

var (
	errPaused       = errors.New("it failed a moment ago")
	errMixedLengths = errors.New("its vectors differ in length")
)

// EmbedderOptions name an OpenAI-compatible embeddings endpoint.
type EmbedderOptions struct {
	BaseURL, Model, APIKey string
	CacheDir               string // "" keeps vectors in memory only
	Logger                 *slog.Logger
}

// Embedder fetches and caches vectors for any number of indexes. It is safe for concurrent use.
type Embedder struct {
	opts   EmbedderOptions
	client *http.Client
	cache  *cache
	// length is that of the endpoint's latest vector. It changes if another model takes the same name.
	length atomic.Int64

	mu          sync.Mutex
	pausedUntil time.Time
}

// NewEmbedder returns an embedder. It does no I/O until an index needs it.
func NewEmbedder(opts EmbedderOptions) *Embedder {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	// Local servers answer to any name, so the name alone does not tell models apart.
	model := opts.BaseURL + "\n" + opts.Model
	return &Embedder{opts: opts, client: netguard.NewClient(false), cache: newCache(opts.CacheDir, model, opts.Logger)}
}

// fits reports whether v may come from the model that answers now.
func (e *Embedder) fits(v vector) bool {
	length := int(e.length.Load())
	return v != nil && (length == 0 || length == len(v))
}

// setAside warns of a failure and pauses the endpoint, unless it is paused already.
func (e *Embedder) setAside(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if now := time.Now(); !now.Before(e.pausedUntil) {
		e.pausedUntil = now.Add(pause)
		e.opts.Logger.Warn("no embeddings, so tools are ranked by words alone", "error", cause, "retry_in", pause)
	}
}

func (e *Embedder) paused() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return time.Now().Before(e.pausedUntil)
}

// embed returns a vector for each passage, all of one length.
func (e *Embedder) embed(ctx context.Context, passages []string, life lifetime) ([]vector, error) {
	vectors := make([]vector, len(passages))
	var missing []int
	for i, passage := range passages {
		if vectors[i] = e.cache.get(passage, life); !e.fits(vectors[i]) {
			missing = append(missing, i)
		}
	}
	for batch := range slices.Chunk(missing, batchSize) {
		input := make([]string, len(batch))
		for j, i := range batch {
			input[j] = passages[i]
		}
		fetched, err := e.fetch(ctx, input)
		if err != nil {
			return nil, fmt.Errorf("the embeddings endpoint: %w", err)
		}
		for j, i := range batch {
			vectors[i] = fetched[j]
			e.cache.put(input[j], fetched[j], life)
		}
		e.length.Store(int64(len(fetched[0])))
	}
	if slices.ContainsFunc(vectors, func(v vector) bool { return len(v) != len(vectors[0]) }) {
		return nil, fmt.Errorf("the embeddings endpoint: %w", errMixedLengths)
	}
	return vectors, nil
}

func (e *Embedder) fetch(ctx context.Context, input []string) ([]vector, error) {
	if e.paused() {
		return nil, errPaused
	}
	base, err := netguard.ParseURL(e.opts.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("base_url: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body := rawjson.Object{{Name: "model", Value: rawjson.Quote(e.opts.Model)}, {Name: "input", Value: rawjson.Of(input)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath("embeddings").String(), bytes.NewReader(body.Encode()))
	if err != nil {
		return nil, netguard.Redact(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if e.opts.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+e.opts.APIKey)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, netguard.Redact(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// The body is left out: it may quote the key or the URL.
		return nil, fmt.Errorf("HTTP %d %s; check base_url, model and api_key under embeddings", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return readVectors(io.LimitReader(response.Body, maxReply), len(input))
}

// readVectors reads a reply that must hold n vectors, and puts them in the order of the input.
func readVectors(body io.Reader, n int) ([]vector, error) {
	type embedding struct {
		Index  int       `json:"index"`
		Values []float64 `json:"embedding"`
	}
	var reply struct {
		Data []embedding `json:"data"`
	}
	if err := json.UnmarshalRead(body, &reply, rawjson.Lenient); err != nil {
		return nil, fmt.Errorf("reading its reply: %w", err)
	}
	if len(reply.Data) != n {
		return nil, fmt.Errorf("it sent %d vectors for %d texts", len(reply.Data), n)
	}
	// A stable sort also serves the servers that leave the index out.
	slices.SortStableFunc(reply.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	vectors := make([]vector, n)
	for i, sent := range reply.Data {
		if vectors[i] = unit(sent.Values); vectors[i] == nil {
			return nil, errors.New("it sent an empty vector")
		}
	}
	return vectors, nil
}
