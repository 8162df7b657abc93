package gateway

import "net/http"

func (g *Gateway) routeGRPC(*http.ServeMux) {}
