package gateway

import (
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate"
)

func (g *Gateway) tokens(*config.Server) (gate.TokenSource, error) { return nil, nil }
