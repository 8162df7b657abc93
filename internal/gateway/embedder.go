package gateway

import (
	"errors"
	"log/slog"
	"path/filepath"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/search"
)

// Embedder returns the config's embeddings endpoint, or nil if it has none.
func Embedder(cfg *config.Config, stateDir string, logger *slog.Logger) (*search.Embedder, error) {
	if cfg.Embeddings == nil {
		return nil, nil
	}
	baseURL, urlErr := cfg.Embeddings.BaseURL.Resolve()
	key, keyErr := cfg.Embeddings.APIKey.Resolve()
	if err := errors.Join(urlErr, keyErr); err != nil {
		return nil, err
	}
	opts := search.EmbedderOptions{BaseURL: baseURL, Model: cfg.Embeddings.Model, APIKey: key, Logger: logger}
	if stateDir != "" {
		opts.CacheDir = filepath.Join(stateDir, "embeddings")
	}
	return search.NewEmbedder(opts), nil
}
