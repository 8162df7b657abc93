package lock

import (
	"bytes"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// A shorter value may well be a word that a definition holds by chance.
const (
	minSecretBytes  = 10
	minSegmentBytes = 24 // of a URL's user or path, which are mostly words
)

// Echo finds a credential that the server has copied into what would be locked.
// It returns the setting that holds the credential and the place of the copy, or "" twice.
func (e *Entry) Echo(server *config.Server) (setting, place string) {
	secrets := credentials(server)
	for _, secret := range slices.Sorted(maps.Keys(secrets)) {
		if strings.Contains(e.Approved.Instructions, secret) {
			return secrets[secret], "its instructions"
		}
		quoted := rawjson.Quote(secret)
		for _, tool := range e.Approved.Tools {
			if bytes.Contains(unescaped(tool.Raw), quoted[1:len(quoted)-1]) {
				return secrets[secret], "the definition of " + tool.Name
			}
		}
	}
	return "", ""
}

// secrets maps the values that give access to a server to the settings that hold them.
type secrets map[string]string

func credentials(server *config.Server) secrets {
	s := secrets{}
	s.add("authorization", "authorization", resolved(server.Authorization))
	s.add("server_url", "", resolved(server.URL))
	if server.OAuth != nil {
		s.add("oauth", "client_secret", resolved(server.OAuth.ClientSecret))
	}
	for name, value := range server.Headers {
		s.add("headers", name, resolved(value))
	}
	for name, value := range server.Env {
		s.add("env", name, resolved(value))
	}
	var flag string
	for _, arg := range server.Args {
		value := resolved(arg)
		if name, rest, ok := strings.Cut(value, "="); ok && !strings.Contains(name, "/") {
			flag, value = name, rest
		}
		if !strings.HasPrefix(value, "-") {
			s.add("args", flag, value)
		}
		if flag = ""; strings.HasPrefix(value, "-") {
			flag = value
		}
	}
	return s
}

// resolved is "" for a missing variable, which then reached no server.
func resolved(v config.Value) string {
	s, _ := v.Resolve()
	return s
}

// add keeps value if its name says that it is a credential, and those that it holds if it is a URL.
func (s secrets) add(setting, name, value string) {
	keep := func(secret string, least int) {
		if len(secret) >= least {
			s[secret] = setting
		}
	}
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		keep(password, minSecretBytes)
		keep(u.User.Username(), minSegmentBytes)
		for segment := range strings.SplitSeq(u.Path, "/") {
			keep(segment, minSegmentBytes)
		}
		for name, values := range u.Query() {
			s.add(setting, name, values[0])
		}
	} else if namesCredential(name) {
		keep(value[strings.LastIndexByte(value, ' ')+1:], minSecretBytes) // after any "Bearer"
	}
}

func namesCredential(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"authorization", "auth", "token", "key", "secret", "password", "pass", "pwd", "pat", "cookie", "header", "credential", "credentials"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}
