package backend

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/chat"
	"github.com/tamis-mcp/tamis/internal/dialect/messages"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/dialect/responses"
	"github.com/tamis-mcp/tamis/internal/dialect/schema"
	"github.com/tamis-mcp/tamis/internal/lane"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Backend is one entry of models. It is safe for concurrent use.
type Backend struct {
	// Entry is the name or glob that the config gives it, and Provider its provider.
	Entry, Provider string

	model   string // the provider's name for it; "" passes the request's on
	hosted  []string
	quirks  provider.Quirks
	codec   codec
	origin  convo.Origin
	dropped []setting
	schemas *schema.Cache

	client   *http.Client
	lanes    lane.Set
	base     *url.URL
	endpoint string
	header   http.Header
	secrets  *strings.Replacer
	logger   *slog.Logger

	listing listing
	// unencrypted holds the models that turned out to have no reasoning to encrypt.
	unencrypted sync.Map
}

// codec is the backend half of a dialect.
type codec struct {
	path   string
	lacks  []string // the settings that the dialect has no place for
	encode func(*convo.Request, *provider.Quirks) []byte
	decode func(*dialect.Reply) decoder
}

// decoder reads one reply: whole, or event by event.
type decoder interface {
	Whole(body []byte) error
	Event(data []byte) (last bool, err error)
	End() error // the stream ended before its last event
}

func codecFor(d convo.Dialect) codec {
	switch d {
	case convo.Responses:
		return codec{"responses", []string{"seed", "stop"},
			responses.Encode, func(r *dialect.Reply) decoder { return responses.NewDecoder(r) }}
	case convo.Messages:
		return codec{"messages", []string{"frequency_penalty", "presence_penalty", "seed", "text.verbosity", "prompt_cache_key"},
			messages.Encode, func(r *dialect.Reply) decoder { return messages.NewDecoder(r) }}
	default:
		return codec{"chat/completions", []string{"reasoning.summary"},
			chat.Encode, func(r *dialect.Reply) decoder { return chat.NewDecoder(r) }}
	}
}

func newBackend(model *config.Model, client *http.Client, logger *slog.Logger) (*Backend, error) {
	quirks, err := provider.Lookup(model.Provider, model.Quirks)
	if err != nil {
		return nil, err
	}
	b := &Backend{
		Entry: model.Name.Text, Provider: quirks.Name,
		model: model.Model, hosted: model.HostedTools,
		quirks: quirks, codec: codecFor(quirks.Dialect), schemas: schema.NewCache(quirks.Schema),
		origin: convo.Origin{Dialect: quirks.Dialect, Provider: quirks.Name},
		client: client, lanes: lane.NewSet(), logger: logger.With("provider", quirks.Name),
	}
	b.dropped = slices.DeleteFunc(settings(), func(s setting) bool {
		return !slices.Contains(b.codec.lacks, s.name) && !slices.Contains(quirks.DropSettings, s.name)
	})
	if b.base, err = baseURL(model, &quirks); err != nil {
		return nil, err
	}
	b.endpoint = b.base.JoinPath(b.codec.path).String()
	if quirks.BaseURL == "" { // the name then stands for many providers
		b.origin.Provider += "-" + rawjson.Digest(rawjson.Quote(b.base.Host))[:8]
	}
	secrets, err := b.setHeader(model)
	b.secrets = scrubber(b.base, secrets)
	return b, err
}

func baseURL(model *config.Model, quirks *provider.Quirks) (*url.URL, error) {
	given, err := model.BaseURL.Resolve()
	if err != nil {
		return nil, err
	}
	if given == "" && quirks.BaseURL == "" {
		return nil, errors.New("its provider has no address of its own; set base_url")
	}
	base, err := netguard.ParseURL(cmp.Or(given, quirks.BaseURL))
	if err != nil {
		return nil, fmt.Errorf("base_url: %w", err)
	}
	// Anthropic's SDKs take a base URL without the version, so operators write it both ways.
	if quirks.Dialect == convo.Messages && strings.Trim(base.Path, "/") == "" {
		base.Path = "/v1"
	}
	return base, nil
}

// setHeader builds the header of every request, and returns the secrets in it.
func (b *Backend) setHeader(model *config.Model) (secrets []string, err error) {
	key, err := model.APIKey.Resolve()
	if err != nil {
		return nil, err
	}
	key = strings.TrimSpace(key)
	b.header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"tamis"}}
	if b.quirks.Dialect == convo.Messages {
		b.header.Set("Anthropic-Version", messages.Version)
		if key != "" {
			b.header.Set("X-Api-Key", key)
		}
	} else if key != "" {
		b.header.Set("Authorization", "Bearer "+key)
	}
	secrets = append(secrets, key)
	for name, setting := range model.Headers {
		value, err := setting.Resolve()
		if err != nil {
			return nil, err
		}
		if value != "" {
			b.header.Set(name, value)
		}
		_, token, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, token)
	}
	return secrets, nil
}
