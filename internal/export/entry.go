package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// setting is a value in the spelling of tamis.yaml, in which ${NAME} is a variable.
type setting string

// entry is what every target needs to know of a server. It holds no secret.
type entry struct {
	label, description string
	url, token         setting
	headers            object

	all            bool // there is no list
	allowed        []string
	asks           bool // some call waits for approval
	asked, unasked []string
}

func newEntry(s Server, secrets *conceal.Concealer) entry {
	e := entry{label: s.Label, description: s.Grant.Description, all: allowsAll(s.scopes()), allowed: s.Grant.Names()}
	_, e.asks = approvalAt(s)
	for _, tool := range s.Grant.Tools {
		if tool.Admission.Outcome == policy.Ask {
			e.asked = append(e.asked, tool.Name)
		} else {
			e.unasked = append(e.unasked, tool.Name)
		}
	}

	if e.url = setting(secrets.URL(s.Label, s.URL.Spelling())); !s.URL.IsSet() {
		e.url = setting(secrets.Missing(s.Label, "URL", "its URL, which the config does not give"))
	}
	token, headers := credentials(s.Server)
	if e.token = setting(secrets.Secret(s.Label, "TOKEN", "the token, without Bearer", token)); s.OAuth != nil {
		e.token = setting(secrets.Missing(s.Label, "TOKEN", "an OAuth access token"))
	}
	for _, name := range names(headers) {
		e.headers = append(e.headers, member{name, setting(secrets.Header(s.Label, name, headers[name]))})
	}
	return e
}

// credentials separates a bearer token, which every target takes bare, from the other headers.
func credentials(s *config.Server) (token string, headers map[string]string) {
	headers = map[string]string{}
	for name, value := range s.Headers {
		headers[name] = value.Spelling()
	}
	switch scheme, bare := conceal.CutScheme(s.Authorization.Spelling()); {
	case scheme == "" && !strings.Contains(bare, " "):
		token = bare
	default:
		headers["Authorization"] = s.Authorization.Spelling()
	}
	for name, value := range headers {
		scheme, bare := conceal.CutScheme(value)
		isBearer := strings.EqualFold(name, "Authorization") && strings.EqualFold(scheme, "Bearer")
		if isBearer {
			token = bare
		}
		// Tamis does not send these either.
		if isBearer || value == "" || strings.EqualFold(name, "Accept") || strings.EqualFold(name, "Content-Type") {
			delete(headers, name)
		}
	}
	return token, headers
}

func names(headers map[string]string) []string { return slices.Sorted(maps.Keys(headers)) }

// list returns the allowed tools, or nil if all are.
func (e entry) list() any {
	if e.all {
		return nil
	}
	return e.allowed
}
