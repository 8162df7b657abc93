package xaigrpc

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
)

// completion returns a whole response: the fold of the pieces that would stream it.
func completion(response *convo.Response, e echo) *xaipb.Completion {
	t := newTranscript(e)
	var outputs [][]*xaipb.OutputChunk // by index
	relay := func(event convo.Event) {
		for _, piece := range t.relay(event) {
			for len(outputs) <= int(piece.Index) {
				outputs = append(outputs, nil)
			}
			outputs[piece.Index] = append(outputs[piece.Index], piece)
		}
	}
	for i := range response.Output {
		relay(convo.Event{Kind: convo.ItemAdded, Item: &response.Output[i]})
		relay(convo.Event{Kind: convo.ItemDone, Item: &response.Output[i]})
	}
	relay(convo.Event{Kind: convo.Finished, Response: response})

	whole := &xaipb.Completion{
		Id: response.ID, Created: timestamppb.New(response.Created), Model: valid(response.Model),
		Usage: usage(response), Citations: citations(response), Settings: e.settings,
	}
	for _, pieces := range outputs {
		whole.Outputs = append(whole.Outputs, join(pieces))
	}
	return whole
}

func join(pieces []*xaipb.OutputChunk) *xaipb.Output {
	output := &xaipb.Output{Message: &xaipb.Said{}}
	var content, reasoning, encrypted strings.Builder
	for _, piece := range pieces {
		output.Index, output.FinishReason, output.Message.Role = piece.Index, piece.FinishReason, piece.Delta.Role
		output.Message.ToolCalls = append(output.Message.ToolCalls, piece.Delta.ToolCalls...)
		content.WriteString(piece.Delta.Content)
		reasoning.WriteString(piece.Delta.ReasoningContent)
		encrypted.WriteString(piece.Delta.EncryptedContent)
	}
	output.Message.Content, output.Message.ReasoningContent = content.String(), reasoning.String()
	output.Message.EncryptedContent = encrypted.String()
	return output
}

// usage counts as xAI does: completion_tokens leave out the reasoning.
func usage(response *convo.Response) *xaipb.Usage {
	u := response.Usage
	used := slices.Repeat([]xaipb.Usage_Tool{xaipb.Usage_MCP}, u.ServerCalls)
	for i := range response.Output {
		if it := &response.Output[i]; it.Kind == convo.Opaque {
			if _, tool := hostedCall(it); tool != xaipb.Usage_UNSET {
				used = append(used, tool)
			}
		}
	}
	return &xaipb.Usage{
		PromptTokens: int32(u.Input), PromptTextTokens: int32(u.Input), CachedPromptTextTokens: int32(u.Cached),
		CompletionTokens: int32(max(u.Output-u.Reasoning, 0)), ReasoningTokens: int32(u.Reasoning),
		TotalTokens: int32(u.Input + u.Output), ServerSideToolsUsed: used, CostInUsdTicks: u.CostTicks,
	}
}
