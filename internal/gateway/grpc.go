package gateway

import (
	"net/http"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc"
)

func (g *Gateway) routeGRPC(mux *http.ServeMux) { xaigrpc.Mount(mux, g.Loop, g.admit) }
