package xaigrpc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/fault"
)

func TestEveryRequestFieldHasOneFate(t *testing.T) {
	declared := (&xaipb.Request{}).ProtoReflect().Descriptor().Fields()
	if declared.Len() != len(fields) {
		t.Errorf("xai.proto has %d fields, and the table %d", declared.Len(), len(fields))
	}
	for i := range declared.Len() {
		if name := declared.Get(i).Name(); !slices.ContainsFunc(fields, func(f field) bool { return f.name == name }) {
			t.Errorf("%s has no fate", name)
		}
	}
}

func TestDocumentationListsEachFate(t *testing.T) {
	table := "| Field | Fate | Note |\n|---|---|---|\n"
	for _, f := range fields {
		table += strings.ReplaceAll(fmt.Sprintf("| `%s` | %s | %s |\n", f.name, f.fate, f.note), "  ", " ")
	}
	page, err := os.ReadFile("../../../docs/grpc.md")
	if err != nil || !strings.Contains(string(page), table+"\n") {
		t.Errorf("docs/grpc.md (%v) should hold this table:\n%s", err, table)
	}
}

// Whatever a request holds, it is refused by name or read into items that can be shown again.
func FuzzRequest(f *testing.F) {
	call := &xaipb.ToolCall{Id: "c", Type: xaipb.ToolCall_MCP, Function: &xaipb.ToolCall_Function{Name: "crm.get"}}
	seed, _ := proto.Marshal(&xaipb.Request{
		Model: "m", PreviousResponseId: "p", StoreMessages: true, UseEncryptedContent: true,
		ResponseFormat: &xaipb.Format{FormatType: xaipb.Format_JSON_SCHEMA, Schema: `{"type":"object"}`},
		ToolChoice:     &xaipb.ToolChoice{Kind: &xaipb.ToolChoice_FunctionName{FunctionName: "crm.get"}},
		Tools: []*xaipb.Tool{
			{Kind: &xaipb.Tool_Mcp{Mcp: &xaipb.MCP{ServerUrl: "https://crm.example/mcp", AllowedToolNames: []string{"get"}}}},
			{Kind: &xaipb.Tool_XSearch{XSearch: &xaipb.XSearch{AllowedXHandles: []string{"a"}}}},
		},
		Messages: []*xaipb.Message{
			{Role: xaipb.Role_ROLE_USER, Content: []*xaipb.Content{{Kind: &xaipb.Content_File{File: &xaipb.File{Data: []byte("%PDF-")}}}}},
			{Role: xaipb.Role_ROLE_ASSISTANT, ToolCalls: []*xaipb.ToolCall{call, {}}, EncryptedContent: "tamis1.e30 other"},
			{Role: xaipb.Role_ROLE_TOOL, ToolCalls: []*xaipb.ToolCall{call}, EncryptedContent: receipt{Output: new("x")}.encode()},
			{Role: xaipb.Role_ROLE_TOOL},
		},
	})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, wire []byte) {
		var in xaipb.Request
		if proto.Unmarshal(wire, &in) != nil {
			return
		}
		r := &request{
			configured: func(label string) bool { return label == "mcp" },
			stored:     func(string) (*convo.Response, error) { return &convo.Response{}, nil },
		}
		if err := r.read(&in); err != nil {
			if f := fault.From(err); f.Kind != fault.Invalid || f.Field == "" {
				t.Fatalf("refused without a field: %v", err)
			}
			return
		}
		if _, err := proto.Marshal(completion(&convo.Response{Output: r.Items}, decodeEcho(r.Echo))); err != nil {
			t.Fatal(err)
		}
	})
}
