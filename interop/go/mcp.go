package main

import (
	"context"
	"errors"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type errand struct {
	URL     string
	Command []string
	Calls   []*mcp.CallToolParams
}

type findings struct {
	Instructions string   `json:"instructions"`
	Tools        []string `json:"tools"`
	Results      []string `json:"results"`
}

func visit(ctx context.Context, e errand) (f findings, err error) {
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: e.URL}
	if e.URL == "" {
		transport = &mcp.CommandTransport{Command: exec.Command(e.Command[0], e.Command[1:]...)}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return f, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	f.Instructions = session.InitializeResult().Instructions
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return f, err
		}
		f.Tools = append(f.Tools, tool.Name)
	}
	for _, call := range e.Calls {
		result, err := session.CallTool(ctx, call)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
			f.Results = append(f.Results, "Error: "+refusal.Message)
		} else if err != nil {
			return f, err
		} else {
			f.Results = append(f.Results, result.Content[0].(*mcp.TextContent).Text)
		}
	}
	return f, nil
}
