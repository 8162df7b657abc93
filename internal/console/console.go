// Package console is the operator's web page: what each profile's model is told
// and sees, what the checks find, and the latest calls. It changes nothing, and
// it is given nothing through which a tool could be called.
package console

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Path is where the console is served.
const Path = "/console"

// maxWorking bounds the requests that count tokens and run checks at once, which
// takes processor time from calls.
const maxWorking = 2

// contentPolicy lets the page load its own files and nothing else. Trusted types
// make the browser refuse any string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed web
var files embed.FS

// Gate is the part of [gate.Gate] that only looks.
type Gate interface {
	Config() *config.Config
	Labels(policy.Caller) []string
	Inspect(context.Context, policy.Caller, gate.Wanted) (*policy.Grant, error)
}

// Told is the text that goes with a server's tools.
type Told struct {
	Prompt       string `json:"prompt"`       // to a model, on every turn of the loop
	Instructions string `json:"instructions"` // to an MCP client
}

// Options are what a console reads. All but APIKey are required.
type Options struct {
	Token  string // the admin token
	APIKey string // the operator's key, which must differ from it

	Gate      Gate
	Feed      *Feed
	Told      func(ctx context.Context, caller policy.Caller, label string) (Told, error)
	Lock      func(*config.Config) (*lock.File, error)
	Pins      func(*config.Config) (map[string]*policy.Pins, error) // by label, as a reload would set them
	CheckSite func(*http.Request) error
}

type console struct {
	Options
	working chan struct{}

	mu       sync.Mutex
	seen     *config.Config
	revision string // changes whenever seen does, and differs between processes
}

// Mount adds the console to mux. The page itself holds no data, and needs no token.
func Mount(mux *http.ServeMux, opts Options) {
	c := &console{Options: opts, working: make(chan struct{}, maxWorking)}
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET " + Path:                     func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "console.html") },
		"GET " + Path + "/{file}":         func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, r.PathValue("file")) },
		"GET " + Path + "/{$}":            redirectToPage,
		"GET " + Path + "/api/config":     c.api(c.outline),
		"GET " + Path + "/api/server":     c.api(c.server),
		"GET " + Path + "/api/definition": c.api(c.definition),
		"POST " + Path + "/api/try":       c.api(c.try),
		"GET " + Path + "/api/calls":      c.api(c.calls),
	} {
		mux.Handle(pattern, c.guard(handler))
	}
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	http.ServeFileFS(w, r, files, "web/"+name)
}

// redirectToPage is relative, as are the page's own links, for a proxy that adds a prefix.
func redirectToPage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", ".."+Path)
	w.WriteHeader(http.StatusFound)
}

func (c *console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cache-Control", "no-store")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		if err := c.CheckSite(r); err != nil {
			refuse(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// api answers the holder of the admin token with what answer returns.
func (c *console) api(answer func(http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := c.admit(r); err != nil {
			w.Header().Set("WWW-Authenticate", `Bearer realm="console"`)
			refuse(w, err)
			return
		}
		body, err := answer(w, r)
		if err != nil {
			refuse(w, err)
			return
		}
		reply(w, http.StatusOK, body)
	}
}

// refuse shows the operator a fault in the config, which the gate keeps from callers.
func refuse(w http.ResponseWriter, err error) {
	refusal := fault.From(err)
	message := refusal.Message
	if cause, ok := errors.AsType[*config.Error](err); ok {
		message = cause.Error()
	}
	reply(w, door.Status(refusal.Kind), map[string]string{"error": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body, rawjson.Lenient) // a browser that has left needs no answer
}

// work runs f once fewer than maxWorking others are running.
func (c *console) work(ctx context.Context, f func() (any, error)) (any, error) {
	select {
	case c.working <- struct{}{}:
		defer func() { <-c.working }()
		return f()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// config returns the configuration in force, and a word by which a page notices that it has changed.
func (c *console) config() (_ *config.Config, revision string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cfg := c.Gate.Config(); cfg != c.seen {
		c.seen, c.revision = cfg, rand.Text()
	}
	return c.seen, c.revision
}
