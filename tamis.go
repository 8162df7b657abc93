package tamis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"

	"go.opentelemetry.io/otel/trace"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Options configure a [Gateway]. With none set, it knows no server, and the Grok
// models if XAI_API_KEY is in the environment.
type Options struct {
	// ConfigFile names a tamis.yaml, or an MCP client's own file. Config is the
	// text of one; set at most one of the two. Only a config can name a command.
	ConfigFile string
	Config     string

	// Models come before those of the config. The first that matches a name is used.
	Models []Model
	// AllowURLs are the private origins that an [MCP] may name, such as "http://127.0.0.1:3001".
	AllowURLs []string

	// Profile narrows the Gateway's own methods to a profile of the config.
	Profile string
	// APIKey is what callers of the Handler must send. With no key and no
	// profile, it serves loopback only.
	APIKey string
	// StateDir keeps stored responses, approvals, tokens and the audit log.
	// Without it nothing is written, unless the config says where.
	StateDir string
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Traces, if set, gets a span for each request, model turn and tool call.
	Traces trace.TracerProvider
}

// Model routes a model's name to a provider.
type Model struct {
	Name     string // a name, or a glob such as "grok-*"
	Provider string // xai, openai, anthropic, gemini, ollama, vllm, llama.cpp or openai-compatible
	BaseURL  string // empty for the provider's own
	APIKey   string
	Model    string // the provider's name for it, if that is another
}

// Gateway is a running instance. It is safe for concurrent use, and a process may have several.
type Gateway struct {
	core   *gateway.Gateway
	opts   Options
	caller policy.Caller
}

// Open returns a gateway. It connects to a server only when that is first used.
func Open(opts Options) (*Gateway, error) {
	cfg, err := opts.load()
	if err != nil {
		return nil, err
	}
	core := gateway.Options{StateDir: opts.StateDir, APIKey: opts.APIKey, Logger: opts.Logger, Traces: opts.Traces, Stdout: os.Stdout}
	if core.Logger == nil {
		core.Logger = slog.Default()
	}
	if core.AllowURLs, err = gateway.Origins(opts.AllowURLs); err != nil {
		return nil, fmt.Errorf("tamis: AllowURLs: %w", err)
	}
	g := &Gateway{opts: opts, caller: policy.Caller{Operator: opts.Profile == "", Profile: opts.Profile}}
	if g.core, err = gateway.Open(cfg, core); err != nil {
		return nil, err
	}
	return g, nil
}

func (o Options) load() (cfg *config.Config, err error) {
	switch {
	case o.ConfigFile != "" && o.Config != "":
		return nil, errors.New("tamis: set ConfigFile or Config, not both")
	case o.ConfigFile != "":
		cfg, err = config.Load(o.ConfigFile, os.LookupEnv)
	case o.Config != "":
		cfg, err = config.Parse("", []byte(o.Config), os.LookupEnv)
	default:
		cfg = config.Default(os.LookupEnv)
	}
	if err != nil {
		return nil, err
	}
	if o.Profile != "" && cfg.Profile(o.Profile) == nil {
		return nil, fmt.Errorf("tamis: the config has no profile %q", o.Profile)
	}
	models := make([]*config.Model, len(o.Models))
	for i, m := range o.Models {
		if models[i], err = m.config(); err != nil {
			return nil, fmt.Errorf("tamis: Models[%d]: %w", i, err)
		}
	}
	cfg.Models = append(models, cfg.Models...)
	return cfg, nil
}

func (m Model) config() (*config.Model, error) {
	quirks, err := provider.Lookup(m.Provider, nil)
	switch {
	case err != nil:
		return nil, err
	case m.Name == "":
		return nil, errors.New("it has no Name")
	case m.BaseURL == "" && quirks.BaseURL == "":
		return nil, fmt.Errorf("provider %s needs a BaseURL", m.Provider)
	}
	return &config.Model{
		Name: policy.Pattern{Text: m.Name}, Provider: m.Provider, Model: m.Model,
		BaseURL: config.Literal(m.BaseURL), APIKey: config.Literal(m.APIKey),
	}, nil
}

// Handler serves the Responses, MCP and gRPC doors, at the paths of tamis serve.
// gRPC needs a server that speaks HTTP/2.
func (g *Gateway) Handler() http.Handler { return g.core.Handler() }

// ServeStdio speaks MCP on a pair of streams until in or ctx ends. It serves the
// configured server with this label or, given "", all of them as LABEL__tool.
func (g *Gateway) ServeStdio(ctx context.Context, label string, in io.Reader, out io.Writer) error {
	return g.core.ServeStdio(ctx, g.caller, label, in, out)
}

// Reload reads ConfigFile and its lock again. The change reaches existing views
// and running loops; if it returns an error, the old config is still in force.
func (g *Gateway) Reload() error {
	cfg, err := g.opts.load()
	if err != nil {
		return err
	}
	return g.core.Reload(cfg)
}

// Close ends every connection and child process. One sleeping goroutine of
// fasthttp's for each server's host ends by itself within 90 seconds.
func (g *Gateway) Close() error { return g.core.Close() }
