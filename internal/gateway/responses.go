package gateway

import (
	"net/http"

	"github.com/tamis-mcp/tamis/internal/door/responses"
)

func (g *Gateway) routeResponses(mux *http.ServeMux) { responses.Mount(mux, g.Loop, g.admit) }
