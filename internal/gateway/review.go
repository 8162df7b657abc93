package gateway

import (
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func pins(*config.Config) (map[string]*policy.Pins, error) { return nil, nil }

func (g *Gateway) review(string, *policy.Grant) []string { return nil }
