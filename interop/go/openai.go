package main

import (
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

type question struct {
	BaseURL string `json:"base_url"`
	Key     string
	Model   string
	Input   string
	Stream  bool
	Servers []struct {
		Label       string   `json:"server_label"`
		URL         string   `json:"server_url"`
		Description string   `json:"server_description"`
		Allowed     []string `json:"allowed_tools"`
	}
}

type reply struct {
	Text     string          `json:"text"`
	Calls    map[string]bool `json:"calls"`
	Approved []string        `json:"approved"`
}

// ask approves every call that it is asked about.
func ask(ctx context.Context, q question) (reply, error) {
	client := openai.NewClient(option.WithBaseURL(q.BaseURL), option.WithAPIKey(q.Key), option.WithMaxRetries(0))
	params := responses.ResponseNewParams{Model: q.Model}
	params.Input.OfString = openai.String(q.Input)
	for _, s := range q.Servers {
		tool := &responses.ToolMcpParam{ServerLabel: s.Label, ServerDescription: openai.String(s.Description)}
		tool.AllowedTools.OfMcpAllowedTools = s.Allowed
		if s.URL != "" {
			tool.ServerURL = openai.String(s.URL)
		}
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfMcp: tool})
	}
	r := reply{Calls: map[string]bool{}, Approved: []string{}}
	for {
		response, text, err := respond(ctx, &client, params, q.Stream)
		if err != nil {
			return r, err
		}
		var approvals responses.ResponseInputParam
		for _, item := range response.Output {
			switch item := item.AsAny().(type) {
			case responses.ResponseOutputItemMcpCall:
				r.Calls[item.ServerLabel+"."+item.Name] = item.Status == "completed"
			case responses.ResponseOutputItemMcpApprovalRequest:
				r.Approved = append(r.Approved, item.ServerLabel+"."+item.Name)
				approvals = append(approvals, responses.ResponseInputItemParamOfMcpApprovalResponse(item.ID, true))
			}
		}
		if r.Text = text; approvals == nil {
			return r, nil
		}
		params.PreviousResponseID = openai.String(response.ID)
		params.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: approvals}
	}
}

// respond returns a stream's text as its deltas spelled it.
func respond(ctx context.Context, client *openai.Client, params responses.ResponseNewParams, streamed bool) (*responses.Response, string, error) {
	if !streamed {
		response, err := client.Responses.New(ctx, params)
		if err != nil {
			return nil, "", err
		}
		return response, response.OutputText(), nil
	}
	stream := client.Responses.NewStreaming(ctx, params)
	defer stream.Close()
	var response *responses.Response
	var text string
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			text += event.Delta
		case responses.ResponseCompletedEvent:
			response = &event.Response
		}
	}
	if stream.Err() == nil && response == nil {
		return nil, "", errors.New("the stream ended without response.completed")
	}
	return response, text, stream.Err()
}
