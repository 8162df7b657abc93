package provider

import "github.com/tamis-mcp/tamis/internal/convo"

// known returns fresh values, which the caller may modify.
func known() []Quirks {
	return []Quirks{{
		Name: "xai", Dialect: convo.Responses, BaseURL: "https://api.x.ai/v1", KeyVariable: "XAI_API_KEY",
		MaxTools: 350, ToolChoice: "named",
		DropSettings:    []string{"frequency_penalty", "presence_penalty", "text.verbosity"},
		InputMedia:      []string{"image", "file"},
		ReplayReasoning: true, EncryptedReasoning: true,
		Schema: SchemaRules{
			InlineRefs: "cyclic", RootUnions: "objects", Patterns: "simple",
			DropKeywords: []string{"minContains", "maxContains"},
			DropLimits:   true, DropSlashEnums: true,
			NoBooleanSchemas: true, NoTupleItems: true, ClosedObjects: true,
		},
	}, {
		Name: "openai", Dialect: convo.Responses, BaseURL: "https://api.openai.com/v1", KeyVariable: "OPENAI_API_KEY",
		ToolChoice: "named", StrictByDefault: true,
		DropSettings: []string{"frequency_penalty", "presence_penalty"},
		InputMedia:   []string{"image", "file"}, ResultMedia: []string{"image", "file"},
		ReplayReasoning: true, EncryptedReasoning: true,
		Schema: SchemaRules{
			InlineRefs: "never", RootUnions: "none", Patterns: "any",
			NoTupleItems: true, ArraysNeedItems: true,
		},
	}, {
		Name: "anthropic", Dialect: convo.Messages, BaseURL: "https://api.anthropic.com/v1", KeyVariable: "ANTHROPIC_API_KEY",
		ToolChoice: "named", DefaultMaxTokens: 16384, CacheControl: true, ClosedAnswers: true,
		DropSettings: []string{"temperature", "top_p"}, // current models refuse them
		InputMedia:   []string{"image", "file"}, ResultMedia: []string{"image", "file"},
		ReplayReasoning: true, Thinking: "adaptive",
		Schema: SchemaRules{
			InlineRefs: "never", RootUnions: "none", Patterns: "any",
			NoTupleItems: true, PlainNames: true,
		},
	}, {
		Name: "gemini", Dialect: convo.Chat, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", KeyVariable: "GEMINI_API_KEY",
		ToolChoice: "mode", MaxTokensField: "max_tokens",
		DropSettings: []string{"frequency_penalty", "seed", "parallel_tool_calls", "text.verbosity", "user", "prompt_cache_key"},
		InputMedia:   []string{"image"}, ResultMedia: []string{"image"}, ResultNames: true,
		ReplayReasoning: true, ReasoningField: "none", ThoughtSignatures: true,
		Schema: SchemaRules{
			InlineRefs: "always", RootUnions: "none", Patterns: "any",
			DropKeywords: []string{
				"$schema", "$id", "$comment", "additionalProperties", "propertyNames", "patternProperties",
				"unevaluatedProperties", "dependentRequired", "dependentSchemas", "dependencies", "examples", "const",
				"exclusiveMinimum", "exclusiveMaximum", "multipleOf", "oneOf", "allOf", "not", "if", "then", "else",
				"prefixItems", "additionalItems", "uniqueItems", "contains", "minContains", "maxContains",
				"contentEncoding", "contentMediaType", "deprecated", "readOnly", "writeOnly", "x-*",
			},
			MaxLimit:         1000,
			NoBooleanSchemas: true, NoTupleItems: true, NoTypeArrays: true, ArraysNeedItems: true,
			StringEnums: true, DeclaredRequired: true,
		},
	}, {
		Name: "ollama", Dialect: convo.Chat, BaseURL: "http://127.0.0.1:11434/v1",
		WarnToolBytes: 16_000, // its default context holds 4,096 tokens
		ToolChoice:    "ignored", MaxTokensField: "max_tokens", StreamOptions: true,
		DropSettings: []string{"parallel_tool_calls", "text.verbosity", "user", "prompt_cache_key"},
		InputMedia:   []string{"image"}, ResultNames: true,
		ReplayReasoning: true, ReasoningField: "reasoning",
		Schema: SchemaRules{
			InlineRefs: "always", RootUnions: "none", Patterns: "any",
			DropKeywords: []string{
				"oneOf", "allOf", "const", "default", "format", "pattern", "prefixItems", "uniqueItems",
				"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
			},
			DropLimits:       true,
			NoBooleanSchemas: true, NoTupleItems: true,
		},
	}, {
		Name: "vllm", Dialect: convo.Chat,
		ToolChoice: "named", MaxTokensField: "max_tokens", StreamOptions: true,
		DropSettings:    []string{"text.verbosity", "prompt_cache_key"},
		InputMedia:      []string{"image"},
		ReplayReasoning: true, ReasoningField: "reasoning",
		Schema: SchemaRules{InlineRefs: "never", RootUnions: "any", Patterns: "any"},
	}, {
		Name: "llama.cpp", Dialect: convo.Chat, BaseURL: "http://127.0.0.1:8080/v1",
		WarnToolBytes: 100_000, // all schemas are compiled into one grammar
		ToolChoice:    "mode", MaxTokensField: "max_tokens", StreamOptions: true,
		DropSettings:    []string{"text.verbosity", "user", "prompt_cache_key"},
		InputMedia:      []string{"image"},
		ReplayReasoning: true, ReasoningField: "reasoning_content",
		Schema: SchemaRules{
			InlineRefs: "always", RootUnions: "none", Patterns: "any",
			DropKeywords: []string{"pattern", "not"}, MaxLimit: 256,
			NoBooleanSchemas: true, ArraysNeedItems: true,
		},
	}, {
		Name: "openai-compatible", Dialect: convo.Chat,
		ToolChoice: "named", MaxTokensField: "max_tokens", StreamOptions: true,
		InputMedia:      []string{"image", "file"},
		ReplayReasoning: true, ReasoningField: "reasoning_content",
		Schema: SchemaRules{InlineRefs: "never", RootUnions: "any", Patterns: "any"},
	}}
}
