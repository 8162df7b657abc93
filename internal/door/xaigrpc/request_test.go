package xaigrpc_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestOnlyTheListedToolsAreSeenOrCalled(t *testing.T) {
	all := []string{"delete_contact", "get_contact", "search_contacts"}
	var turn modeltest.Turn
	for _, name := range all {
		turn = turn.And("crm__"+name, `{}`)
	}
	s := newScene(t, "anthropic", turn)
	rapid.Check(t, func(t *rapid.T) {
		listed := rapid.SliceOfDistinct(rapid.SampledFrom(append(all, "no_such_tool")), rapid.ID).Draw(t, "listed")
		var want, offered []string
		for _, name := range all {
			if len(listed) == 0 || slices.Contains(listed, name) {
				want, offered = append(want, name), append(offered, "crm__"+name)
			}
		}
		req := s.request(question + `max_turns:1 parallel_tool_calls:false tools{mcp{server_label:"crm" server_url:"$CRM"}}`)
		req.Tools[0].GetMcp().AllowedToolNames = listed
		calls, requests := len(s.crm.Called()), len(s.model.Requests())
		if _, err := s.stream(req); err != nil {
			t.Fatal(err)
		}
		if called, seen := s.crm.Called()[calls:], s.model.Requests()[requests].ToolNames(); !slices.Equal(called, want) || !slices.Equal(seen, offered) {
			t.Fatalf("called %q and offered %q, want %q", called, seen, want)
		}
	})
}

func TestSettingsReachTheProvider(t *testing.T) {
	s := newScene(t, "openai-compatible")
	_, err := s.sample(s.request(readOnly + `temperature:0.7 top_p:0 seed:0 stop:"END" max_tokens:99 reasoning_effort:EFFORT_HIGH
		response_format{format_type:JSON_SCHEMA schema:'{"type": "object"}'} tool_choice{function_name:"crm.get_contact"}
		messages{role:ROLE_DEVELOPER content{text:"Be brief."}}
		messages{role:ROLE_USER content{text:"Who?"} content{image_url{image_url:"data:image/png;base64,AAAA" detail:LOW}}}`))
	must(t, err)
	got := s.model.Last()
	for name, want := range map[string]string{
		"temperature": "0.7", "top_p": "0", "seed": "0", "stop": `["END"]`, "max_tokens": "99", "reasoning_effort": `"high"`,
		"response_format": `{"type":"json_schema","json_schema":{"name":"response","schema":{"type":"object"}}}`,
	} {
		equal(t, name, got.Field(name), want)
	}
	equal(t, "choice", got.Choice, "crm__get_contact")
	equal(t, "image", got.Steps[0].Media, []string{"data:image/png;base64,AAAA"})
	if !strings.Contains(got.System, "Be brief.") || !strings.Contains(got.System, "Read-only CRM.") {
		t.Errorf("the system prompt is %q", got.System)
	}
}

func TestInlineFilesGetTheirMediaType(t *testing.T) {
	s := newScene(t, "openai")
	_, err := s.sample(s.request(`messages{role:ROLE_USER content{file{data:"%PDF-1"}}}`))
	must(t, err)
	equal(t, "file", s.model.Last().Steps[0].Media, []string{"data:application/pdf;base64,JVBERi0x"})
}

func TestMaxTurnsEndsWithAnAnswer(t *testing.T) {
	s := newScene(t, "xai", modeltest.Call("get_contact", `{}`), modeltest.Call("get_contact", `{}`), modeltest.Say("Enough."))
	whole, err := s.sample(s.request(question + readOnly + "max_turns:2"))
	must(t, err)
	equal(t, "ending", []string{answer(whole), s.model.Last().Choice}, []string{"Enough.", "none"})
}

func TestDroppedFieldsAreReported(t *testing.T) {
	bothWays(t, func(t *testing.T, ask ask) {
		s := newScene(t, "anthropic")
		_, err := ask(s.client, s.request(`logprobs:true include:7 include:1 service_tier:TIER_PRIORITY
			messages{role:ROLE_USER name:"zoé" content{text:"Hi"}} messages{role:ROLE_ASSISTANT encrypted_content:"theirs"}`))
		must(t, err)
		warnings := s.header.Get("tamis-warning")
		for i, name := range []string{"the name of a message", "encrypted_content", "a value of include", "logprobs", "service_tier"} {
			if len(warnings) != 5 || !strings.HasPrefix(warnings[i], name) || !strings.Contains(s.gateway.Log(), name) {
				t.Errorf("no warning about %s in %q", name, warnings)
			}
		}
	})
}

func TestFindingsAreReported(t *testing.T) {
	s := newScene(t, "xai")
	_, err := s.sample(s.request(question + `tools{mcp{server_label:"crm" server_url:"$CRM"
		server_description:"Use delete_contact to remove a contact." allowed_tool_names:"get_contact"}}`))
	must(t, err)
	if findings := s.header.Get("tamis-finding"); len(findings) == 0 || !strings.HasSuffix(findings[0], "; server=crm") {
		t.Errorf("got %q", findings)
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	s := newScene(t, "xai")
	for _, c := range [][2]string{
		{``, "messages: needs at least one"},
		{`messages{content{text:"Hi"}}`, "messages[0].role"},
		{`messages{role:ROLE_USER encrypted_content:"compacted"}`, "messages[0].encrypted_content"},
		{`messages{role:ROLE_USER content{image_url{file_id:"f"}}}`, "messages[0].content[0]: a file_id"},
		{`messages{role:ROLE_USER content{image_url{image_url:"file:///photo.png"}}}`, "messages[0].content[0]: needs an http"},
		{question + `messages{role:ROLE_TOOL content{text:"sun"}}`, "messages[1]: this tool result answers no call"},
		{question + `messages{role:ROLE_ASSISTANT tool_calls{id:"c" function{name:"weather"}}}`, `messages: the call "c" to "weather" has no output`},
		{question + `temperature:nan`, "temperature: must be between"},
		{question + `max_turns:0`, "max_turns: must be at least 1"},
		{question + `reasoning_effort:9`, "reasoning_effort: the value 9"},
		{question + `search_parameters:""`, "search_parameters: is not supported"},
		{question + `guidelines:""`, "guidelines: is not supported"},
		{question + `agent_count:1`, "agent_count: is not supported"},
		{question + `response_format{format_type:JSON_SCHEMA}`, "response_format.schema"},
		{question + `tools{}`, "tools[0]: must be mcp"},
		{question + `tools{image_generation:""}`, "tools[0]: must be mcp"},
		{question + `tools{web_search{}}`, "hosted_tools"},
		{question + `tools{function{name:"f" parameters:'{"a":1,"a":2}'}}`, "tools[0].function.parameters"},
		{question + `tools{mcp{}}`, "tools[0].mcp: needs a server_url"},
		{question + `tools{mcp{server_url:"crm"}}`, "tools[0].mcp.server_url"},
		{question + `tools{mcp{server_url:"$CRM" extra_headers{key:"Host" value:"x"}}}`, "tools[0].mcp.extra_headers: the header Host"},
		{question + readOnly + readOnly, "tools[1].mcp.server_label"},
		{question + readOnly + `tool_choice{function_name:"crm.delete_contact"}`, "tool_choice: names no tool"},
		{question + readOnly + `tool_choice{function_name:"crm."}`, "tool_choice.function_name"},
	} {
		for _, ask := range []ask{(*client).sample, (*client).stream} {
			_, err := ask(s.client, s.request(c[0]))
			wantStatus(t, err, codes.InvalidArgument, c[1])
		}
	}
	_, err := s.sample(parse(t, `model:"mock" n:2 `+question))
	wantStatus(t, err, codes.InvalidArgument, "n: must be 1")
	_, err = s.sample(parse(t, `model:"grok" `+question))
	wantStatus(t, err, codes.NotFound, "mock")
	equal(t, "model requests", len(s.model.Requests()), 0)
}

func TestUnknownFieldsAreRefused(t *testing.T) {
	s := newScene(t, "xai")
	for path, part := range map[string]func(*xaipb.Request) proto.Message{
		"":                        func(r *xaipb.Request) proto.Message { return r },
		"tools[1].":               func(r *xaipb.Request) proto.Message { return r.Tools[1] },
		"tools[1].mcp.":           func(r *xaipb.Request) proto.Message { return r.Tools[1].GetMcp() },
		"messages[0].content[0].": func(r *xaipb.Request) proto.Message { return r.Messages[0].Content[0] },
	} {
		req := s.request(question + weather + readOnly)
		part(req).ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, 77, protowire.BytesType), "get_contact"))
		_, err := s.sample(req)
		wantStatus(t, err, codes.InvalidArgument, path+"<field 77>: is not known")
	}
	equal(t, "requests to the server", len(s.crm.Requests()), 0)
}

func TestSecretsReachOnlyTheServer(t *testing.T) {
	s := newScene(t, "xai", modeltest.Call("get_contact", `{}`), modeltest.Say("ok"))
	req := s.request(question + withOutput + `store_messages:true
		tools{mcp{server_url:"$CRM/s3cret-path?key=s3cret-query" authorization:"s3cret-token" extra_headers{key:"X-Key" value:"s3cret-header"}}}`)
	whole, err := s.sample(req)
	must(t, err)
	header := s.crm.Calls()[0].Header
	equal(t, "credentials", []string{header.Get("Authorization"), header.Get("X-Key")}, []string{"Bearer s3cret-token", "s3cret-header"})
	var stored xaipb.Completion
	must(t, s.invoke("Chat/GetStoredCompletion", &xaipb.Stored{ResponseId: whole.Id}, &stored))

	s.crm.Configure(func(o *mcptest.Options) { o.Methods = map[string]mcptest.Handler{"tools/list": mcptest.Status(401)} })
	req.Tools[0].GetMcp().Authorization = "s3cret-expired"
	_, err = s.sample(req)
	wantStatus(t, err, codes.FailedPrecondition, "cannot list")
	if written := fmt.Sprint(whole, &stored, err, s.gateway.Log(), s.model.Last().Body); strings.Contains(written, "s3cret") {
		t.Errorf("a secret is in %s", written)
	}
}

func TestACallThatNeedsApprovalIsRefusedWithTheReason(t *testing.T) {
	s := newSceneWith(t, "xai", "servers:\n  crm: {server_url: \"$CRM\", require_approval: [delete_contact]}",
		modeltest.Call("delete_contact", `{}`), modeltest.Say("I may not."))
	whole, err := s.sample(s.request(question + `tools{mcp{server_label:"crm"}}`))
	must(t, err)
	if call := whole.Outputs[0].Message.ToolCalls[0]; call.Status != xaipb.ToolCall_FAILED || !strings.Contains(call.ErrorMessage, "approv") {
		t.Errorf("got %v", call)
	}
	equal(t, "calls", len(s.crm.Called()), 0)
}
