// Package config reads tamis.yaml, and the files of MCP clients, into one
// validated [Config] that remembers where each setting was written.
package config

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/policy"
)

// Config is a loaded configuration. Paths in it are ready to open.
type Config struct {
	Path   string // as the user gave it; "" if there was no file
	Source []byte // the file's text, to which positions refer: UTF-8, with no byte order mark
	Format string // [FormatTamis], or the client whose file it is

	Servers   []*Server // in the file's order
	Models    []*Model  // in the file's order; the first match wins
	Profiles  []*Profile
	AllowURLs []string // origins
	// AllowOrigins are the web pages that may call the gateway, and AllowHosts
	// the names under which a gateway with no key may be reached.
	AllowOrigins, AllowHosts []string

	OIDC        *OIDC
	Audit       Audit
	DatabaseURL Value // unset or empty means SQLite in the state folder
	Embeddings  *Embeddings
	Limits      Limits
	Check       Check

	unresolved []error // of the settings whose variables are missing or unfit
}

// Server is one MCP server: how to reach it, and what the operator allows.
// It has a URL, a Command, or only a Catalog.
type Server struct {
	Label string
	Scope policy.Scope

	URL           Value
	Transport     string // "http" or "sse"; "" tries both
	Authorization Value
	Headers       map[string]Value
	OAuth         *OAuth

	Command Value
	Args    []Value
	Env     map[string]Value
	Cwd     Value

	Catalog string // a saved tools/list

	// Refusal is set if a client's entry has a setting that Tamis cannot honour.
	// URL or Command then fails to resolve, with this error.
	Refusal error

	Timeout time.Duration // of one call; 0 means Limits.CallTimeout
	// Instructions passes the server's own instructions to the model in the loop.
	Instructions bool
	// MaxTokens is the budget that check holds the allowed definitions to.
	MaxTokens   int
	MaxTokensAt policy.Position
	Waivers     []Waiver
}

// OAuth says how to get a server's tokens.
type OAuth struct {
	// ClientCredentials selects that grant; otherwise a person runs tamis login.
	ClientCredentials bool
	// Issuer is the only authorisation server to use. ClientSecret is sent to no other, nor without it.
	Issuer            Value
	ClientID          Value
	ClientSecret      Value
	ClientMetadataURL string
	Scopes            []string
	RedirectPort      int
}

// Model routes the model names that Name matches to a provider.
type Model struct {
	Name        policy.Pattern
	Provider    string
	BaseURL     Value // unset means the provider's own
	APIKey      Value
	Headers     map[string]Value
	Model       string   // the provider's name for it; "" passes the request's on
	HostedTools []string // provider-run tool types that requests may use
	// Quirks overrides the provider's quirks, by name.
	Quirks map[string]jsontext.Value
}

// Profile is one application's rights. It can only narrow the configured servers.
type Profile struct {
	Name      string
	At        policy.Position
	KeyHashes [][32]byte
	// Claims admits an OIDC token in which each named claim is, or holds, one of the values.
	Claims    map[string][]string
	Servers   map[string]*policy.Scope // by label; no other server is reachable
	Models    policy.List
	RateLimit Rate
	// AnyURL lets requests name servers that are not configured.
	AnyURL bool
}

// Reaches reports whether the profile may use a configured server. A nil profile is the operator, who reaches all.
func (p *Profile) Reaches(label string) bool { return p == nil || p.Servers[label] != nil }

// Rate is a number of requests in a period. The zero value sets no limit.
type Rate struct {
	Requests int
	Per      time.Duration
}

// OIDC names the provider whose tokens callers may present.
type OIDC struct {
	Issuer   string
	Audience string
}

// Embeddings names an OpenAI-compatible endpoint that search may use.
type Embeddings struct {
	BaseURL Value
	Model   string
	APIKey  Value
}

// Audit says where calls are recorded.
type Audit struct {
	Disabled  bool
	Path      string // "" is audit.jsonl in the state folder; "-" is standard output
	PathErr   error  // set if the path names a missing variable; the log cannot be opened
	Arguments bool   // record values, not only their digest
	MaxBytes  int64  // of one file, before it is rotated
	Keep      int    // rotated files
}

// Limits bound the work of one request. After loading, none is zero.
type Limits struct {
	RequestBytes     int64         // a request body
	InFlightBytes    int64         // all large request bodies and answers in progress, unless RequestBytes is more
	ResultBytes      int64         // one message from a server
	ModelResultBytes int           // the text of one result, as the model gets it
	MaxTurns         int           // model turns that call servers, in one response
	MaxRequests      int           // in progress at once, open streams included
	MaxServerCalls   int           // in progress at once on one server, for one profile and credential
	CallTimeout      time.Duration // one tool call
	ModelTimeout     time.Duration // one model turn
	CatalogTTL       time.Duration // how long a tool list is trusted
	ApprovalTTL      time.Duration
	Retention        time.Duration // of stored responses
}

// DefaultLimits returns the limits that apply where the file sets none.
func DefaultLimits() Limits {
	return Limits{
		RequestBytes:     32 << 20,
		InFlightBytes:    256 << 20,
		ResultBytes:      64 << 20,
		ModelResultBytes: 100 << 10,
		MaxTurns:         25,
		MaxRequests:      4096,
		MaxServerCalls:   1024,
		CallTimeout:      5 * time.Minute,
		ModelTimeout:     30 * time.Minute,
		CatalogTTL:       time.Minute,
		ApprovalTTL:      time.Hour,
		Retention:        30 * 24 * time.Hour,
	}
}

// Check tunes tamis check.
type Check struct {
	Severities []Severity
}

// Severity sets the level of one check: error, warning, note or off.
type Severity struct {
	Check, Level string
	At           policy.Position
}

// Waiver accepts one check's findings on a server, or on one of its tools.
type Waiver struct {
	Check, Tool, Reason string
	At                  policy.Position
}

// CheckVariables reports every variable that is missing or unfit, for a command
// that should fail at its start rather than at a first call.
func (c *Config) CheckVariables() error { return errors.Join(c.unresolved...) }

// Server returns the server with this label, or nil.
func (c *Config) Server(label string) *Server {
	for _, s := range c.Servers {
		if s.Label == label {
			return s
		}
	}
	return nil
}

// Profile returns the profile with this name, or nil.
func (c *Config) Profile(name string) *Profile {
	for _, p := range c.Profiles {
		if p.Name == name {
			return p
		}
	}
	return nil
}
