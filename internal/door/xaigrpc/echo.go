package xaigrpc

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// echo is what it takes, beside a response, to show that response. It holds no secret.
type echo struct {
	settings   *xaipb.Settings
	unlabelled []string // the labels that the gateway made up, which the caller never sees in a name
}

// storedEcho shares a response's Echo with the other doors.
type storedEcho struct {
	Settings   []byte   `json:"grpc_settings"`
	Unlabelled []string `json:"grpc_unlabelled,omitempty"`
}

func (e echo) encode() jsontext.Value {
	settings, _ := proto.Marshal(e.settings) // its strings came off the wire, so they are valid
	return rawjson.Of(storedEcho{settings, e.unlabelled})
}

// decodeEcho returns the zero echo for another door's response.
func decodeEcho(raw jsontext.Value) echo {
	var stored storedEcho
	var settings xaipb.Settings
	if json.Unmarshal(raw, &stored) != nil || proto.Unmarshal(stored.Settings, &settings) != nil {
		return echo{}
	}
	return echo{&settings, stored.Unlabelled}
}

func settings(in *xaipb.Request) *xaipb.Settings {
	s := &xaipb.Settings{
		MaxTokens: in.MaxTokens, ParallelToolCalls: in.ParallelToolCalls == nil || *in.ParallelToolCalls,
		PreviousResponseId: in.PreviousResponseId, ReasoningEffort: in.ReasoningEffort, Temperature: in.Temperature,
		ResponseFormat: in.ResponseFormat, ToolChoice: in.ToolChoice, TopP: in.TopP, User: in.User,
		StoreMessages: in.StoreMessages, UseEncryptedContent: in.UseEncryptedContent, Include: in.Include,
	}
	for _, tool := range in.Tools {
		if entry := tool.GetMcp(); entry != nil {
			tool = &xaipb.Tool{Kind: &xaipb.Tool_Mcp{Mcp: &xaipb.MCP{
				ServerLabel: entry.ServerLabel, ServerDescription: entry.ServerDescription,
				ServerUrl: valid(door.RedactURL(entry.ServerUrl)), AllowedToolNames: entry.AllowedToolNames,
			}}}
		}
		s.Tools = append(s.Tools, tool)
	}
	return s
}
