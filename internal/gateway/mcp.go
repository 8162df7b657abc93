package gateway

import "net/http"

func (g *Gateway) routeMCP(*http.ServeMux) {}
