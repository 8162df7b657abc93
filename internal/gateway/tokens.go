package gateway

import (
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/oauth"
)

// tokens gives a source even to a server with no oauth key, since someone may
// sign in to it while the gateway runs.
func (g *Gateway) tokens(server *config.Server) (gate.TokenSource, error) {
	if g.opts.StateDir == "" && (server.OAuth == nil || !server.OAuth.ClientCredentials) {
		return nil, nil
	}
	account, err := oauth.New(server, g.opts.StateDir, g.opts.Logger)
	if err != nil || account.Overridden() {
		return nil, err
	}
	return account, nil
}
