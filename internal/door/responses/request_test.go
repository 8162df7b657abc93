package responses_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func entry(members string) string {
	return `"tools":[{"type":"mcp","server_label":"crm",` + members + `}]`
}

func TestBadInputNamesItsFieldAndRunsNothing(t *testing.T) {
	part := func(p string) string { return `"input":[{"role":"user","content":[` + p + `]}]` }
	sealed := func(contents string) string {
		return `"input":[{"type":"reasoning","encrypted_content":"tamis1.` + base64.RawURLEncoding.EncodeToString([]byte(contents)) + `"}]`
	}
	cases := []struct{ members, param, says string }{
		{`"model":null`, "model", "required"},
		{`"model":7`, "model", "a string"},
		{`"input":null`, "input", "required"},
		{`"input":[ ]`, "input", "required"},
		{`"input":{}`, "input", "a string or an array"},
		{`"tool":[]`, "tool", `did you mean "tools"`},
		{`"mcp_servers":[]`, "mcp_servers", "not a known field"},
		{`"stream":"yes"`, "stream", "true or false"},
		{`"temperature":3`, "temperature", "0 to 2"},
		{`"top_p":"1"`, "top_p", "a number"},
		{`"max_turns":0`, "max_turns", "at least 1"},
		{`"max_output_tokens":1.5`, "max_output_tokens", "whole number"},
		{`"background":true`, "background", "use stream"},
		{`"prompt":{"id":"p"}`, "prompt", "its own tools"},
		{`"conversation":"c"`, "conversation", "previous_response_id"},
		{`"max_tokens":5`, "max_tokens", "max_output_tokens"},
		{`"reasoning":{"efort":"low"}`, "reasoning.efort", `"effort"`},
		{`"text":{"format":{"type":"json_schema"}}`, "text.format.schema", "required"},
		{`"text":{"format":{"type":"xml"}}`, "text.format.type", "json_schema"},

		{entry(`"allowed_tools":[]`), "tools[0].allowed_tools", "for every tool leave allowed_tools out, and for none remove"},
		{entry(`"allowed_tool_names":[ ]`), "tools[0].allowed_tool_names", "for every tool"},
		{entry(`"allowed_tools":{"tool_names":[],"read_only":true}`), "tools[0].allowed_tools.tool_names", "for every tool"},
		{entry(`"allowed_tools":["a"],"allowed_tool_names":[]`), "tools[0].allowed_tool_names", "for every tool"},
		{entry(`"allowed_tools":{}`), "tools[0].allowed_tools", "restricts nothing"},
		{entry(`"allowed_tools":{"read_only":false}`), "tools[0].allowed_tools", "restricts nothing"},
		{entry(`"allowed_tools":{"read_only":"true"}`), "tools[0].allowed_tools.read_only", "true or false"},
		{entry(`"allowed_tools":{"toolNames":["a"]}`), "tools[0].allowed_tools.toolNames", `"tool_names"`},
		{entry(`"allowed_tools":"get_contact"`), "tools[0].allowed_tools", "an array"},
		{entry(`"allowed_tools":false`), "tools[0].allowed_tools", "an array"},
		{entry(`"allowed_tools":[null]`), "tools[0].allowed_tools[0]", "required"},
		{entry(`"allowed_tools":["a",""]`), "tools[0].allowed_tools[1]", "empty"},
		{entry(`"allowed_tools":[["a"]]`), "tools[0].allowed_tools[0]", "a string"},
		{entry(`"allowedTools":["a"]`), "tools[0].allowedTools", `did you mean "allowed_tools"`},
		{entry(`"allowed_tools":["a"],"allowed_tools":null`), "tools[0].allowed_tools", "twice"},
		{entry(`"allowed_tools":["a"],"allowed_tool_names":["a","b"]`), "tools[0].allowed_tool_names", "disagrees"},
		{entry(`"headers":{"A":"1"},"extra_headers":{"A":"2"}`), "tools[0].extra_headers", "disagrees"},
		{entry(`"headers":{"A":1}`), "tools[0].headers.A", "a string"},
		{entry(`"connector_id":"connector_gmail"`), "tools[0].connector_id", "server_url"},
		{entry(`"command":"server"`), "tools[0].command", "tamis.yaml"},
		{entry(`"allowed_callers":["programmatic"]`), "tools[0].allowed_callers", "direct"},
		{entry(`"require_approval":"Always"`), "tools[0].require_approval", `"always"`},
		{entry(`"require_approval":true`), "tools[0].require_approval", `"always"`},
		{entry(`"require_approval":{"never":{}}`), "tools[0].require_approval.never", "tool_names"},
		{entry(`"require_approval":{"allways":{}}`), "tools[0].require_approval.allways", `"always"`},
		{entry(`"require_approval":{"always":{"tool_names":["delete_contacts"]}}`), "tools[0].require_approval", `"delete_contact"`},
		{entry(`"server_url":"crm"`), "tools[0].server_url", "http"},
		{`"tools":[{"type":"mcp"}]`, "tools[0].server_label", "required"},
		{`"tools":[` + crm + `,` + crm + `]`, "tools[1].server_label", "twice"},

		{`"tools":{}`, "tools", "an array"},
		{`"tools":[null]`, "tools[0]", "required"},
		{`"tools":[{"server_label":"crm"}]`, "tools[0].type", "required"},
		{`"tools":[{"type":"MCP"}]`, "tools[0].type", `"mcp"`},
		{`"tools":[{"type":"namespace","tools":[` + crm + `]}]`, "tools[0].type", "directly under tools"},
		{`"tools":[{"type":"web_search","options":[{"type":"\u006dcp"}]}]`, "tools[0]", "holds an MCP server"},
		{`"tools":[{"type":"web_search","server_url":"x"}]`, "tools[0]", "holds an MCP server"},
		{`"tools":[{"type":"x_search"}]`, "tools", "hosted_tools"},
		{`"tools":[{"type":"custom","name":"f"}]`, "tools[0].type", "as a function"},
		{`"tools":[{"type":"function","function":{"name":"f"}}]`, "tools[0].function", "Chat Completions"},
		{`"tools":[{"type":"function","name":"f","parameters":"{}"}]`, "tools[0].parameters", "JSON Schema"},
		{`"tool_choice":"any"`, "tool_choice", `"required"`},
		{`"tool_choice":{"type":"function"}`, "tool_choice.name", "required"},
		{`"tool_choice":{"type":"function","name":"f"}`, "tool_choice", "names no tool"},
		{`"tool_choice":{"type":"web_search"}`, "tool_choice.type", "hosted tool of this request"},
		{`"tool_choice":{"type":"allowed_tools","tools":[]}`, "tool_choice.tools", `"none"`},

		{`"input":["hi"]`, "input[0]", "an object"},
		{`"input":[{"role":"tool","content":"x"}]`, "input[0].role", `"user"`},
		{`"input":[{"role":"user"}]`, "input[0].content", "required"},
		{`"input":[{"role":"assistant","tool_calls":[{}]}]`, "input[0].tool_calls", "function_call"},
		{`"input":[{"type":"mesage"}]`, "input[0].type", `"message"`},
		{`"input":[{"type":"additional_tools","tools":[` + crm + `]}]`, "input[0].type", "not supported"},
		{`"input":[{"type":"web_search_call","tools":[` + crm + `]}]`, "input[0].type", "not supported"},
		{`"input":[{"type":"custom_tool_call_output","output":"x"}]`, "input[0].type", "not supported"},
		{`"input":[{"type":"function_call_output","output":"x"}]`, "input[0].call_id", "required"},
		{`"input":[{"type":"function_call_output","call_id":"c","output":"x"}]`, "input", "answers no call"},
		{`"input":[{"type":"mcp_approval_response","approval_request_id":"mcpr_1"}]`, "input[0].approve", "required"},
		{`"input":[{"type":"item_reference","id":"msg_1_2"}]`, "input[0].id", `"store" is false`},
		{`"input":[{"id":"msg_1"}]`, "input[0].id", "send the item itself"},
		{part(`{"type":"input_text"}`), "input[0].content[0].text", "required"},
		{part(`{"type":"input_audio"}`), "input[0].content[0].type", "input_image"},
		{part(`{"type":"input_file","file_id":"file_1"}`), "input[0].content[0].file_id", "send a URL"},
		{part(`{"type":"input_file","file_data":"AAAA"}`), "input[0].content[0].file_data", "data: URL"},
		{part(`{"type":"input_image","image_url":"file:///photo.png"}`), "input[0].content[0].image_url", "http"},
		{sealed(`{`), "input[0].encrypted_content", "altered"},
		{sealed(`{"origin":{"dialect":"responses","provider":"xai"},"raw":{"type":"item_reference","id":"x"}}`), "input[0].encrypted_content", "altered"},

		{`"input":"` + "\xff" + `"`, "input", "UTF-8"},
		{`"input":[1,]`, "input", "not valid JSON at byte"},
		{`"metadata":{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`, "", "levels deep"},
		{`"stop":[` + strings.Repeat(`"a",`, 100_000) + `"a"]`, "stop", "more than 100000"},
	}
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "limits: {request_size: 1MiB}", modeltest.New(t))
		for i, c := range cases {
			t.Run(fmt.Sprint(i, c.param), func(t *testing.T) {
				contains(t, refused(t, r.post(c.members), http.StatusBadRequest, c.param), c.says)
			})
		}
		for _, body := range []string{"", "[]", "null", `{"model":"xai","input":"hi"} {}`, "{"} {
			contains(t, refused(t, r.Post(prefix+"/responses", body), http.StatusBadRequest, ""), "JSON")
		}
		refused(t, r.post(`"model":"nobody"`), http.StatusNotFound, "model")
		refused(t, r.post(`"input":"`+strings.Repeat("x", 1<<20)+`"`), http.StatusRequestEntityTooLarge, "")
		equal(t, "requests to the model and calls", len(r.model.Requests())+len(r.server.Calls()), 0)
	})
}

func TestEverySpellingOfTheListConstrains(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t))
	for members, want := range map[string]string{
		`"allowed_tools":null,"server_url":null,"headers":null`:                                           "book_room delete_contact get_contact",
		`"allowed_tools":["get_contact"]`:                                                                 "get_contact",
		`"allowed_tools":null,"allowed_tool_names":["*_contact"]`:                                         "delete_contact get_contact",
		`"allowed_tools":["get_contact","book_room"],"allowed_tool_names":["book_room","get_contact"]`:    "book_room get_contact",
		`"allowed_tools":{"tool_names":["book_room"],"read_only":false}`:                                  "book_room",
		`"allowed_tools":{"read_only":true}`:                                                              "get_contact",
		`"allowed_tools":{"tool_names":["get_contact","book_room"],"read_only":true},"connector_id":null`: "get_contact",
		`"allowed_tools":["get_contacts"]`:                                                                "",
	} {
		r.ask("%s", entry(members))
		equal(t, members, offered(r.model.Last()), want)
	}
}

// offered returns the names of a request's tools, less their servers' labels.
func offered(r *modeltest.Request) string {
	names := append(r.ToolNames(), r.Hosted...)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "crm__")
	}
	return strings.Join(names, " ")
}

func TestANameThatTheOperatorHidesIsAsOneThatDoesNotExist(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		for _, members := range []string{
			entry(`"allowed_tools":["get_contact","NAME"],"require_approval":"never"`),
			entry(`"require_approval":{"always":{"tool_names":["NAME"]}}`),
			`"tools":[` + crm + `],"tool_choice":{"type":"mcp","server_label":"crm","name":"NAME"}`,
		} {
			seen := func(name string) string {
				r := newRig(t, prefix, "    denied_tools: [delete_contact]", modeltest.New(t, modeltest.Call("crm__"+name, "{}"), modeltest.Say("ok")))
				reply := r.post(strings.ReplaceAll(members, "NAME", name))
				equal(t, "calls", len(r.server.Calls()), 0)
				return strings.ReplaceAll(normalised(fmt.Sprint(reply.Status, reply.Header["Tamis-Warning"], reply.Header["Tamis-Finding"], reply.Body)), name, "NAME")
			}
			equal(t, members, seen("delete_contact"), seen("delete_contacx"))
		}
	})
}

func TestCredentialsReachTheServerUnexpandedAndNothingElse(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		other := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("ping")})
		r := newRig(t, prefix, fmt.Sprintf("allow_urls: [%q]", other.Origin), modeltest.New(t, modeltest.Call("ping", "{}"), modeltest.Say("ok")))
		reply := r.post(fmt.Sprintf(`"stream":true,"tools":[{"type":"mcp","server_label":"other","server_url":"%s/CANARY?key=CANARY",
			"authorization":"CANARY","extra_headers":{"X-Key":"CANARY${HOME}"},"require_approval":"never"},
			{"type":"web_search","proxy":{"password":"HOSTED"}}]`, other.Origin))
		response := r.read(reply)
		equal(t, "echoed URL", response.text("tools.0.server_url"), other.Origin+"/<redacted>")
		equal(t, "echoed hosted tool", response.at("tools.1").json(), `{"type":"web_search"}`)
		call := other.Calls()[0]
		equal(t, "sent", []string{call.URI, call.Header.Get("Authorization"), call.Header.Get("X-Key")}, []string{"/CANARY?key=CANARY", "Bearer CANARY", "CANARY${HOME}"})

		written := reply.Body + r.get("/responses/"+response.text("id")).Body + r.model.Last().Body
		r.Stop()
		fs.WalkDir(os.DirFS(r.StateDir), ".", func(path string, _ fs.DirEntry, _ error) error {
			data, _ := fs.ReadFile(os.DirFS(r.StateDir), path)
			written += string(data)
			return nil
		})
		equal(t, "a secret was written", strings.Contains(written+r.Log(), "CANARY"), false)
	})
}

func TestToolChoiceInEveryForm(t *testing.T) {
	const all = "weather book_room delete_contact get_contact web_search"
	r := newRig(t, openai, "", modeltest.New(t))
	for choice, want := range map[string][2]string{
		`"auto"`:                               {"auto", all},
		`"none"`:                               {"none", all},
		`"required"`:                           {"required", all},
		`{"type":"function","name":"weather"}`: {"weather", all},
		`{"type":"function","function":{"name":"weather"}}`:      {"weather", all},
		`{"type":"mcp","server_label":"crm","name":"book_room"}`: {"book_room", all},
		`{"type":"mcp","server_label":"crm","name":null}`:        {"required", "book_room delete_contact get_contact"},
		`{"type":"web_search"}`:                                  {"required", "web_search"},
		`{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"weather"},{"type":"web_search"}]}`: {"auto", "weather web_search"},
		`{"type":"allowed_tools","mode":"required","tools":[{"type":"mcp","server_label":"crm","name":"book_room"}]}`: {"required", "book_room"},
	} {
		response := r.ask(`"tools":[%s,%s,{"type":"web_search"},{"type":"tool_search"}],"tool_choice":%s`, crm, weather, choice)
		got := r.model.Last()
		equal(t, choice, [2]string{cmp.Or(strings.TrimPrefix(got.Choice, "crm__"), "auto"), offered(got)}, want)
		equal(t, "echoed", response.at("tool_choice").json(), parse(t, choice).json())
	}
}

func TestLimitsOnTurnsAndCallsEndInAnAnswer(t *testing.T) {
	for limit, calls := range map[string]int{`"max_turns":2`: 4, `"max_tool_calls":3`: 3} {
		r := newRig(t, openai, "", modeltest.New(t, modeltest.Turn{Text: "More."}.And("get_contact", "{}").And("get_contact", "{}")))
		equal(t, limit, r.ask(`%s,"tools":[%s]`, limit, crm).text("status"), "completed")
		equal(t, limit, len(r.server.Calls()), calls)
	}
}

func TestSettingsReachTheProviderOrAreWarnedOf(t *testing.T) {
	r := newRig(t, openai, "", modeltest.New(t))
	settings := `"temperature":0.5,"top_p":1,"max_output_tokens":64,"parallel_tool_calls":false,"reasoning":{"effort":"low","summary":"auto"},` +
		`"text":{"verbosity":"low","format":{"type":"json_schema","name":"n","schema":{"type":"object"},"strict":true}},` +
		`"user":"u","prompt_cache_key":"k","service_tier":"flex","safety_identifier":"s","truncation":"auto","instructions":"Be brief."`
	reply := r.post(`"model":"openai",` + settings + `,"metadata":{"a":"b"},"top_logprobs":3,"include":["file_search_call.results"],"tools":[` + weather + `]`)
	response, sent, want := r.read(reply), parse(t, r.model.Last().Body), parse(t, "{"+settings+"}")
	for name := range want.v.(map[string]any) {
		equal(t, "sent "+name, sent.at(name).json(), want.at(name).json())
		equal(t, "echoed "+name, response.at(name).json(), want.at(name).json())
	}
	equal(t, "include", sent.text("include.0"), "file_search_call.results")
	equal(t, "metadata, sent and echoed", sent.at("metadata").json()+response.at("metadata").json(), `null{"a":"b"}`)
	equal(t, "warnings", reply.Header["Tamis-Warning"], []string{"top_logprobs: was left out; log probabilities are not returned"})

	reply = r.post(`"model":"anthropic","stream":true,"service_tier":"flex"`)
	contains(t, reply.Header.Get("Tamis-Warning"), "service_tier")
	equal(t, "sent", r.model.Last().Field("service_tier"), "")
}

func TestWhatSDKsSendUnbiddenIsHarmless(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t))
	reply := r.post(`"model":"anthropic","background":false,"truncation":"disabled","include":[],"stream_options":{},"metadata":{},"tools":[],
		"tool_choice":"auto","service_tier":"auto","top_logprobs":0,"logprobs":false,"previous_response_id":null,"prompt":null,"conversation":null,
		"parallel_tool_calls":true,"text":{"format":{"type":"text"}},"reasoning":{},"instructions":null,"next_years_field":null`)
	equal(t, "status", r.read(reply).text("status"), "completed")
	equal(t, "warnings", reply.Header["Tamis-Warning"], nil)
}

func TestMessagesInEverySpelling(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t))
	r.ask(`"model":"openai", "input":[
		{"role":"developer","content":"Be brief."},
		{"type":"message","role":"user","content":[{"type":"input_text","text":"Look."},
			{"type":"input_image","image_url":"data:image/png;base64,AAAA","file_id":null},
			{"type":"input_image","image_url":{"url":"https://example.test/a.png"}},
			{"type":"input_file","filename":"a.pdf","file_data":"BBBB"},{"type":"input_file","file_url":"https://example.test/b.pdf"}]},
		{"role":"assistant","content":"Seen.","id":"msg_1"},
		{"type":"function_call","call_id":"c","name":"weather","arguments":"","parsed_arguments":{}},
		{"type":"function_call_output","call_id":"c","output":[{"type":"input_text","text":"rain"}]},
		{"type":"mcp_call","id":"mcp_1","server_label":"crm","name":"get_contact","arguments":"{}","status":"in_progress"},
		{"role":"user","content":[{"type":"text","text":"And?"}]}]`)
	got := r.model.Last()
	equal(t, "system", got.System, "Be brief.")
	equal(t, "steps", got.Kinds(), "user assistant call result call result user")
	equal(t, "media", got.Steps[0].Media, []string{"data:image/png;base64,AAAA", "https://example.test/a.png", "data:application/pdf;base64,BBBB", "https://example.test/b.pdf"})
	equal(t, "results", got.Texts("result"), []string{"rain", "Error: the call did not finish, and its outcome is unknown"})
}
