package draft

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
)

func (w *writer) connection(s *config.Server) {
	if s.URL.IsSet() {
		w.text("server_url", w.secrets.URL(s.Label, s.URL.Spelling()))
		w.text("transport", s.Transport)
		w.text("authorization", w.secrets.Authorization(s.Label, s.Authorization.Spelling()))
		w.values("headers", s.Label, s.Headers, w.secrets.Header)
		w.oauth(s.Label, s.OAuth)
	}
	if s.Command.IsSet() {
		w.text("command", w.secrets.Command(s, w.command(s)))
		w.list("args", w.secrets.Args(s))
		w.values("env", s.Label, s.Env, w.secrets.Env)
		// The arguments' relative paths start here.
		if cwd := w.moved(s.Cwd); cwd != "." {
			w.text("cwd", cwd)
		}
	}
	if s.Catalog != "" {
		w.text("catalog", w.relative(s.Catalog))
	}
	literal(w, "timeout", s.Timeout)
}

func (w *writer) values(key, label string, values map[string]config.Value, conceal func(label, name, spelling string) string) {
	if len(values) == 0 {
		return
	}
	w.nested(key, func() {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			w.line("%s: %s", scalar(name), scalar(conceal(label, name, values[name].Spelling())))
		}
	})
}

func (w *writer) oauth(label string, o *config.OAuth) {
	if o == nil {
		return
	}
	w.nested("oauth", func() {
		if o.ClientCredentials {
			w.text("grant", "client_credentials")
		} else {
			w.line("grant: authorization_code # sign in with tamis login")
		}
		w.text("client_id", o.ClientID.Spelling())
		w.text("client_secret", w.secrets.Secret(label, "CLIENT_SECRET", "the OAuth client's secret", o.ClientSecret.Spelling()))
		if o.ClientSecret.IsSet() && !o.Issuer.IsSet() {
			w.text("issuer", w.secrets.Missing(label, "ISSUER", "the URL of the authorisation server that gave the client's secret"))
		}
		w.text("issuer", o.Issuer.Spelling())
		w.text("client_metadata_url", config.Escape(o.ClientMetadataURL))
		w.list("scopes", o.Scopes)
		literal(w, "redirect_port", o.RedirectPort)
	})
}

// command leaves a bare name to be looked up in PATH.
func (w *writer) command(s *config.Server) string {
	spelling := s.Command.Spelling()
	path, _ := s.Command.Resolve()
	if filepath.Base(spelling) == spelling || filepath.IsAbs(spelling) || !filepath.IsAbs(path) && strings.Contains(path, " ") {
		return spelling
	}
	if spelling = w.moved(s.Command); filepath.IsLocal(spelling) && !strings.ContainsAny(spelling[:1], "~$") {
		return "./" + spelling
	}
	return spelling
}

// moved respells a path of the source so that it works from the new file's folder.
func (w *writer) moved(v config.Value) string {
	spelling := v.Spelling()
	path, err := v.Resolve()
	if strings.HasPrefix(spelling, "~") || err != nil || len(conceal.References(v)) > 0 {
		return spelling
	}
	return w.relative(path)
}

// relative starts a path at the new file's folder, if it lies in or near it.
func (w *writer) relative(path string) string {
	path, _ = filepath.Abs(path) // fails only if the working folder is gone
	if near, err := filepath.Rel(w.dir, path); err == nil && !strings.HasPrefix(filepath.ToSlash(near), "../../..") {
		path = filepath.ToSlash(near)
	}
	return config.Escape(path)
}
