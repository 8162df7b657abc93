package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// scenario is what the suite expects a client to do.
type scenario struct {
	name string
	eras []string
	play func(context.Context, *mcp.ClientSession) error
}

type arguments = map[string]any

func scenarios() []scenario {
	legacy, modern, both := []string{"legacy"}, []string{"modern"}, []string{"legacy", "modern"}
	return []scenario{
		{"initialize", legacy, callEach(nil)},
		{"tools_call", both, callEach(arguments{"a": 5, "b": 3})},
		{"elicitation-sep1034-client-defaults", legacy, callEach(nil)},
		{"sse-retry", legacy, callEach(nil)},
		{"request-metadata", modern, callEach(nil)},
		{"sep-2322-client-request-state", modern, callEach(nil)},
		{"http-standard-headers", modern, useEverything},
		{"http-custom-headers", modern, callAsTold},
		{"http-invalid-tool-headers", modern, callEach(arguments{"region": "us-west1"})},
		{"json-schema-ref-no-deref", modern, provokeSchema},
		{"json-schema-2020-12-preservation", both, echoSchema},
	}
}

func call(ctx context.Context, session *mcp.ClientSession, name string, args arguments) error {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err == nil && result.IsError {
		content, _ := json.Marshal(result.Content) // only for the message
		err = errors.New(string(content))
	}
	if err != nil {
		return fmt.Errorf("calling %s: %w", name, err)
	}
	return nil
}

// callEach calls every listed tool with the same arguments.
func callEach(args arguments) func(context.Context, *mcp.ClientSession) error {
	return func(ctx context.Context, session *mcp.ClientSession) error {
		for tool, err := range session.Tools(ctx, nil) {
			if err == nil {
				err = call(ctx, session, tool.Name, args)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// provokeSchema makes the gate compile a schema. The server takes no calls.
func provokeSchema(ctx context.Context, session *mcp.ClientSession) error {
	if err := callEach(nil)(ctx, session); err != nil && !strings.Contains(err.Error(), "Method not found") {
		return err
	}
	return nil
}

func useEverything(ctx context.Context, session *mcp.ClientSession) error {
	errs := []error{callEach(nil)(ctx, session)}
	for resource, err := range session.Resources(ctx, nil) {
		if err == nil {
			_, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resource.URI})
		}
		errs = append(errs, err)
	}
	for prompt, err := range session.Prompts(ctx, nil) {
		if err == nil {
			_, err = session.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt.Name})
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// callAsTold makes the calls in the scenario's context. One gives null for a
// boolean, which the gate would refuse, so that argument is left out: neither
// may have a header.
func callAsTold(ctx context.Context, session *mcp.ClientSession) error {
	var told struct {
		Calls []struct {
			Name      string    `json:"name"`
			Arguments arguments `json:"arguments"`
		} `json:"toolCalls"`
	}
	errs := []error{json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &told)}
	for _, c := range told.Calls {
		maps.DeleteFunc(c.Arguments, func(_ string, value any) bool { return value == nil })
		errs = append(errs, call(ctx, session, c.Name, c.Arguments))
	}
	return errors.Join(errs...)
}

// echoSchema sends a tool's schema back as it came through the gateway.
func echoSchema(ctx context.Context, session *mcp.ClientSession) error {
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if tool.Name == "json_schema_2020_12_tool" {
			return call(ctx, session, "json_schema_echo", arguments{"schema": tool.InputSchema})
		}
	}
	return errors.New("the tool whose schema is to be sent back is not listed")
}
