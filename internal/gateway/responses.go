package gateway

import "net/http"

func (g *Gateway) routeResponses(*http.ServeMux) {}
