package auth

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxQuoted bounds a header's value in an error.
const maxQuoted = 200

// site keeps web pages from using a browser to reach the gateway.
type site struct {
	keyed          bool
	hosts, origins map[string]bool
}

func newSite(cfg *config.Config, keyed bool) (site, error) {
	s := site{keyed: keyed, hosts: map[string]bool{}, origins: map[string]bool{}}
	for _, host := range cfg.AllowHosts {
		if host == "" || strings.ContainsAny(host, "/*") {
			return s, fmt.Errorf("allow_hosts: %q is not a host name; write one such as tamis.example.com", host)
		}
		s.hosts[hostName(host)] = true
	}
	for _, origin := range cfg.AllowOrigins {
		u, err := netguard.ParseURL(origin)
		if err != nil {
			return s, fmt.Errorf("allow_origins: %w", err)
		}
		s.origins[netguard.Origin(u)] = true
	}
	return s, nil
}

// CheckSite is the part of [Authenticator.Admit] that reads Host and Origin,
// for pages that have credentials of their own. The error is a *fault.Error.
func (s *site) CheckSite(r *http.Request) error {
	if host := hostName(r.Host); !s.admitsHost(r, host) {
		return fault.New(fault.Forbidden, "the Host %q is not allowed; add it to allow_hosts", text.Prefix(host, maxQuoted))
	}
	for _, origin := range r.Header["Origin"] {
		if !s.origins[origin] && !isOwnOrigin(r, origin) {
			return fault.New(fault.Forbidden, "the Origin %q is not allowed; add it to allow_origins", text.Prefix(origin, maxQuoted))
		}
	}
	return nil
}

// admitsHost refuses a name that someone may have pointed at this machine. A
// gateway that has keys and is reached over the network answers to any name,
// until the operator lists some.
func (s *site) admitsHost(r *http.Request, host string) bool {
	switch {
	case host == "localhost" || isLoopback(host) || s.hosts[host]:
		return true
	case !s.keyed:
		return false
	case host == "0.0.0.0" || host == "::": // the address that it listens on
		return true
	}
	local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return len(s.hosts) == 0 && known && !isLoopback(local.String())
}

// isOwnOrigin takes https on a plain connection to mean that a proxy ended TLS.
func isOwnOrigin(r *http.Request, origin string) bool {
	return origin == netguard.Origin(&url.URL{Scheme: "https", Host: r.Host}) ||
		origin == netguard.Origin(&url.URL{Scheme: scheme(r), Host: r.Host})
}

// scheme returns the scheme under which the client reached the gateway.
func scheme(r *http.Request) string {
	if r.TLS != nil || strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") {
		return "https"
	}
	return "http"
}

// hostName returns the host of host[:port], in the form that is compared.
func hostName(hostPort string) string {
	if strings.Contains(hostPort, ":") {
		if host, _, err := net.SplitHostPort(hostPort); err == nil {
			hostPort = host
		}
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(hostPort, "[]"), "."))
}

func isLoopback(address string) bool {
	ip, err := netip.ParseAddr(hostName(address))
	return err == nil && ip.Unmap().IsLoopback()
}

// isLocal reports whether r began on this machine. A proxy that says it
// forwarded r must also say from where, and every hop must be loopback.
func isLocal(r *http.Request) bool {
	hops := forwardedFor(r.Header)
	for _, hop := range hops {
		if !isLoopback(strings.Trim(hop, "\" \t")) {
			return false
		}
	}
	for _, sign := range [...]string{"Forwarded", "Via", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if len(hops) == 0 && r.Header[sign] != nil {
			return false
		}
	}
	return isLoopback(r.RemoteAddr)
}

func forwardedFor(h http.Header) (hops []string) {
	for _, name := range [...]string{"X-Forwarded-For", "X-Real-Ip", "Cf-Connecting-Ip", "True-Client-Ip"} {
		for _, value := range h[name] {
			hops = append(hops, strings.Split(value, ",")...)
		}
	}
	for _, value := range h["Forwarded"] {
		for pair := range strings.SplitSeq(strings.ReplaceAll(value, ";", ","), ",") {
			if name, hop, _ := strings.Cut(strings.TrimSpace(pair), "="); strings.EqualFold(name, "for") {
				hops = append(hops, hop)
			}
		}
	}
	return hops
}

// CORS lets the pages of allow_origins read next's answers, and answers their
// preflight requests, which carry no key.
func (s *site) CORS(next http.Handler) http.Handler {
	if len(s.origins) == 0 {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h, origin := w.Header(), r.Header.Get("Origin")
		h.Add("Vary", "Origin")
		if s.origins[origin] {
			h.Set("Access-Control-Allow-Origin", origin)
			h.Set("Access-Control-Expose-Headers", "*")
			if r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "" {
				h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
				h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
				h.Set("Access-Control-Max-Age", "600")
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
