package convo

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Request asks a model for one turn. It has no place for an MCP server's URL or
// credentials, so a backend cannot forward them.
type Request struct {
	Model        string // as the caller named it
	Instructions string
	Items        []Item
	Functions    []Function
	Hosted       []Hosted
	Choice       Choice
	// Stream is false when nobody watches the deltas, which lets a backend ask
	// for the cheaper, whole reply.
	Stream bool
	Settings
}

// Function is a tool as a model sees it.
type Function struct {
	Name        string
	Description string
	Parameters  jsontext.Value // JSON Schema; nil for none
	Strict      *bool          // the caller's wish, for its own functions
	// FromServer marks a schema written for MCP, which a backend rewrites to
	// suit its provider.
	FromServer bool
}

// Hosted is a tool that the provider runs itself, such as web_search.
type Hosted struct {
	Type string
	Raw  jsontext.Value // the whole entry, as Responses spells it
}

// Mode says whether the model must call a tool.
type Mode string

// The modes. The zero value leaves it to the model.
const (
	Auto     Mode = ""
	None     Mode = "none"
	Required Mode = "required"
)

// Choice constrains the tools of one turn.
type Choice struct {
	Mode     Mode
	Function string // with Required, the one to call
}

// Settings tune generation. Zero values leave the provider's defaults.
type Settings struct {
	MaxOutputTokens  int
	Temperature      *float64
	TopP             *float64
	FrequencyPenalty *float64
	PresencePenalty  *float64
	Seed             *int64
	Stop             []string
	ParallelCalls    *bool
	ReasoningEffort  string
	ReasoningSummary string
	Verbosity        string
	User             string
	PromptCacheKey   string
	Format           *Format

	// Extra holds members of a Responses request that grant no capability and
	// that only a Responses provider understands, such as service_tier.
	Extra rawjson.Object
}

// Format asks for the answer as JSON: any object if Schema is nil.
type Format struct {
	Name        string
	Description string
	Schema      jsontext.Value
	Strict      *bool
}
