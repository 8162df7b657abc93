// Package provider records, as data, how each model provider departs from its
// dialect. Providers change their rules without notice, so the operator can
// override every quirk by name.
package provider

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Quirks describes one provider. A field tagged quirk can be overridden under
// that name, with one of the values that its oneof tag lists.
type Quirks struct {
	Name        string
	Dialect     convo.Dialect
	BaseURL     string // "" if the operator must give one
	KeyVariable string // the variable that usually holds the key; "" if none is needed

	// MaxTools is the most tools that a request may offer; 0 is no limit.
	MaxTools int `quirk:"max_tools"`
	// WarnToolBytes is the total size of definitions past which the provider
	// may fail or cut them off; 0 never warns.
	WarnToolBytes int `quirk:"warn_tool_bytes"`
	// ToolChoice says how much of tool_choice is honoured: all of it, the
	// string forms, or nothing.
	ToolChoice string `quirk:"tool_choice" oneof:"named mode ignored"`
	// StrictByDefault is set where a function is strict unless it says otherwise.
	StrictByDefault bool `quirk:"strict_by_default"`
	// CallIDLength, if not 0, is the number of letters and digits that every call id must have.
	CallIDLength int `quirk:"call_id_length"`

	// DropSettings are refused or ignored by the provider, and so left out with a warning.
	DropSettings []string `quirk:"drop_settings" oneof:"temperature top_p frequency_penalty presence_penalty seed stop parallel_tool_calls reasoning.effort reasoning.summary text.verbosity user prompt_cache_key"`
	// MaxTokensField names the output limit in Chat Completions.
	MaxTokensField string `quirk:"max_tokens_field" oneof:"max_tokens max_completion_tokens"`
	// DefaultMaxTokens is the output limit of a request that sets none; 0 sends none.
	DefaultMaxTokens int `quirk:"default_max_tokens"`
	// StreamOptions is set where a Chat Completions stream must be asked for its usage.
	StreamOptions bool `quirk:"stream_options"`
	// CacheControl is set where a Messages prompt is cached only on request.
	CacheControl bool `quirk:"cache_control"`
	// ClosedAnswers is set where the schema of an answer may have only closed
	// objects and no bounds.
	ClosedAnswers bool `quirk:"closed_answers"`

	// InputMedia are the kinds of part, besides text, that a message may hold.
	InputMedia []string `quirk:"input_media" oneof:"image file"`
	// ResultMedia are those that a tool's result may hold. Others become a note.
	ResultMedia []string `quirk:"result_media" oneof:"image file"`
	// ResultNames is set where a Chat Completions tool message must name its tool.
	ResultNames bool `quirk:"result_names"`

	// ReplayReasoning sends the provider's own reasoning back to it.
	ReplayReasoning bool `quirk:"replay_reasoning"`
	// ReasoningField is where Chat Completions takes reasoning that a caller
	// replays as plain text. The provider's own goes back where it came from.
	ReasoningField string `quirk:"reasoning_field" oneof:"reasoning_content reasoning none"`
	// EncryptedReasoning asks a Responses provider for reasoning that can be replayed.
	EncryptedReasoning bool `quirk:"encrypted_reasoning"`
	// ThoughtSignatures is set where every turn of calls must carry Gemini's signature.
	ThoughtSignatures bool `quirk:"thought_signatures"`
	// Thinking says how a Messages model is given a reasoning effort.
	Thinking string `quirk:"thinking" oneof:"adaptive budget"`

	Schema SchemaRules
}

// SchemaRules says what a provider cannot take in a tool's schema.
type SchemaRules struct {
	// InlineRefs says when references are replaced by their definitions.
	InlineRefs string `quirk:"inline_refs" oneof:"never cyclic always"`
	// RootUnions says which unions may stand at the root. Others are merged.
	RootUnions string `quirk:"root_unions" oneof:"any objects none"`
	// DropKeywords become an equivalent where there is one, and else words in the description.
	DropKeywords []string `quirk:"drop_keywords"`
	// DropLimits does the same for the bounds on lengths and counts.
	DropLimits bool `quirk:"drop_limits"`
	// MaxLimit, if not 0, does so only for bounds above it.
	MaxLimit int `quirk:"max_limit"`
	// DropSlashEnums does so for an enum in which a value holds a slash.
	DropSlashEnums bool `quirk:"drop_slash_enums"`
	// Patterns says which patterns are kept: all, or anchored ones with no
	// lookaround, backreference, word boundary, Unicode class or flag.
	Patterns string `quirk:"patterns" oneof:"any simple"`

	NoBooleanSchemas bool `quirk:"no_boolean_schemas"`
	NoTupleItems     bool `quirk:"no_tuple_items"`
	NoTypeArrays     bool `quirk:"no_type_arrays"`
	ArraysNeedItems  bool `quirk:"arrays_need_items"`
	// StringEnums is set where an enum may hold only strings.
	StringEnums bool `quirk:"string_enums"`
	// DeclaredRequired is set where required may name only the properties beside it.
	DeclaredRequired bool `quirk:"declared_required"`
	// ClosedObjects is set where additionalProperties defaults to false.
	ClosedObjects bool `quirk:"closed_objects"`
	// PlainNames is set where an argument's name must match [A-Za-z0-9_.-]{1,64}.
	PlainNames bool `quirk:"plain_argument_names"`
}

// Names returns the providers that [Lookup] knows.
func Names() []string {
	var names []string
	for _, q := range known() {
		names = append(names, q.Name)
	}
	return names
}

// Lookup returns a provider's quirks with the operator's overrides applied.
func Lookup(name string, overrides map[string]jsontext.Value) (Quirks, error) {
	all := known()
	i := slices.IndexFunc(all, func(q Quirks) bool { return q.Name == name })
	if i < 0 {
		return Quirks{}, fmt.Errorf("unknown provider %q%s", name, text.DidYouMean(name, Names()))
	}
	q := all[i]
	settable := make(map[string]quirk)
	collect(reflect.ValueOf(&q).Elem(), settable)
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		target, ok := settable[name]
		if !ok {
			return Quirks{}, fmt.Errorf("unknown quirk %q%s", name, text.DidYouMean(name, slices.Sorted(maps.Keys(settable))))
		}
		if err := target.set(overrides[name]); err != nil {
			return Quirks{}, fmt.Errorf("quirk %q %w", name, err)
		}
	}
	if n := q.CallIDLength; n != 0 && (n < 8 || n > 64) {
		return Quirks{}, fmt.Errorf(`quirk "call_id_length" must be 0, or from 8 to 64, not %d`, n)
	}
	if q.Dialect == convo.Messages && q.DefaultMaxTokens == 0 {
		return Quirks{}, fmt.Errorf(`quirk "default_max_tokens" cannot be 0: %s requires a limit`, name)
	}
	return q, nil
}

// quirk is a field that the operator may set.
type quirk struct {
	field   reflect.Value
	choices []string // nil admits any text
}

func collect(parent reflect.Value, into map[string]quirk) {
	for field, value := range parent.Fields() {
		if name := field.Tag.Get("quirk"); name != "" {
			into[name] = quirk{value, strings.Fields(field.Tag.Get("oneof"))}
		} else if value.Kind() == reflect.Struct {
			collect(value, into)
		}
	}
}

func (q quirk) set(value jsontext.Value) error {
	decoded := value.Kind() != 'n' && json.Unmarshal(value, q.field.Addr().Interface()) == nil
	var words []string
	switch v := q.field.Interface().(type) {
	case bool:
		if !decoded {
			return fmt.Errorf("must be true or false, not %s", value)
		}
	case int:
		if !decoded || v < 0 {
			return fmt.Errorf("must be a whole number, 0 or more, not %s", value)
		}
	case string:
		if !decoded {
			return fmt.Errorf("must be one of %s, not %s", strings.Join(q.choices, ", "), value)
		}
		words = []string{v}
	case []string:
		if !decoded {
			return fmt.Errorf("must be a list of names, not %s", value)
		}
		words = v
	}
	for _, word := range words {
		if len(q.choices) > 0 && !slices.Contains(q.choices, word) {
			return fmt.Errorf("takes %s, not %q%s", strings.Join(q.choices, ", "), word, text.DidYouMean(word, q.choices))
		}
	}
	return nil
}
