package responses

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// The statuses of an item or a response.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

// item is a step of a conversation as a flavour shows it.
type item struct {
	*convo.Item
	flavour *flavour
	id      string
	// status is inProgress for the item as a stream announces it, still empty.
	status string
	// record is set for a hosted tool's call, which is shown as its provider wrote it.
	record rawjson.Object
}

// show returns false for an item that could not be taken back as input.
func (f *flavour) show(responseID string, it *convo.Item) (item, bool) {
	shown := item{Item: it, flavour: f, id: itemID(responseID, it), status: completed}
	if it.Kind == convo.ServerCall && it.Call.Status == convo.Failed {
		shown.status = failed
	}
	if it.Kind != convo.Opaque {
		return shown, it.Kind != convo.ToolListing || f.listsTools
	}
	shown.record = rawjson.Split(it.Raw) // what is not an object has no type
	if id := shown.record.Text("id"); id != "" {
		shown.id = id
	}
	return shown, door.IsHostedRecord(shown.record.Text("type"), it.Raw)
}

func (b buffer) item(it item) buffer {
	switch it.Kind {
	case convo.Message:
		b = b.message(it)
	case convo.Opaque:
		return b.json(it.record.With("id", rawjson.Quote(it.id)).Encode())
	case convo.Reasoning:
		b = b.reasoning(it)
	case convo.FunctionCall:
		b = b.head("function_call", it).raw(`,"call_id":`).text(it.Call.ID).call(it.Call, it.status != inProgress)
	case convo.FunctionResult:
		b = b.head("function_call_output", it).raw(`,"call_id":`).text(it.Call.ID).raw(`,"output":`)
		if len(it.Parts) == 1 && it.Parts[0].Kind == convo.Text {
			b = b.text(it.Text())
		} else {
			b = b.content(it)
		}
	case convo.ServerCall:
		b = b.serverCall(it)
	case convo.ApprovalAnswer:
		b = b.raw(`{"type":"mcp_approval_response","id":`).text(it.id).raw(`,"approval_request_id":`).text(approvalPrefix + it.Answer.Approval).
			raw(`,"approve":`).raw(strconv.FormatBool(it.Answer.Approve)).raw(`,"reason":`).textOrNull(it.Answer.Reason)
	case convo.ToolListing:
		b = b.listing(it)
	}
	if isSignedCall(it.Item) && it.status != inProgress {
		b = b.sealed(it.Item)
	}
	return b.raw(`}`)
}

func (b buffer) head(kind string, it item) buffer {
	return b.raw(`{"type":"`).raw(kind).raw(`","id":`).text(it.id).raw(`,"status":"`).raw(it.status).raw(`"`)
}

func (b buffer) message(it item) buffer {
	b = b.head("message", it).raw(`,"role":`).text(string(it.Role)).raw(`,"content":`).content(it)
	if it.Origin.Dialect == convo.Responses {
		if original := rawjson.Split(it.Raw); original.Text("phase") != "" {
			b = b.raw(`,"phase":`).json(original.Get("phase"))
		}
	}
	return b
}

func (b buffer) content(it item) buffer {
	b = b.raw(`[`)
	switch {
	case it.status == inProgress:
	case it.Role == convo.Assistant:
		for _, part := range spoken(it.Parts) {
			b = b.next().outputPart(part)
		}
	default:
		for _, part := range it.Parts {
			b = b.next().inputPart(part)
		}
	}
	return b.raw(`]`)
}

// spoken returns an assistant's text as one part, since its deltas do not say
// where a part ends, and then any refusal. It returns at least one part.
func spoken(parts []convo.Part) []convo.Part {
	if len(parts) == 1 && parts[0].Kind == convo.Text {
		return parts
	}
	var said, refusal strings.Builder
	var annotations []jsontext.Value
	characters := 0
	for _, part := range parts {
		if part.Kind == convo.Refusal {
			refusal.WriteString(part.Text)
			continue
		}
		for _, annotation := range rawjson.Elements(part.Annotations) {
			annotations = append(annotations, shifted(annotation, characters))
		}
		said.WriteString(part.Text)
		characters += utf8.RuneCountInString(part.Text)
	}
	var joined []convo.Part
	if said.Len() > 0 || refusal.Len() == 0 {
		joined = append(joined, convo.Part{Kind: convo.Text, Text: said.String(), Annotations: rawjson.Array(annotations)})
	}
	if refusal.Len() > 0 {
		joined = append(joined, convo.Part{Kind: convo.Refusal, Text: refusal.String()})
	}
	return joined
}

// shifted moves the span that an annotation cites.
func shifted(annotation jsontext.Value, by int) jsontext.Value {
	members := rawjson.Split(annotation)
	for _, name := range []string{"start_index", "end_index"} {
		if index, err := strconv.Atoi(string(members.Get(name))); err == nil {
			members = members.With(name, jsontext.Value(strconv.Itoa(index+by)))
		}
	}
	return members.Encode()
}

func (b buffer) outputPart(part convo.Part) buffer {
	if part.Kind == convo.Refusal {
		return b.raw(`{"type":"refusal","refusal":`).text(part.Text).raw(`}`)
	}
	return b.raw(`{"type":"output_text","text":`).text(part.Text).raw(`,"annotations":`).jsonOr(part.Annotations, `[]`).raw(`,"logprobs":[]}`)
}

func (b buffer) inputPart(part convo.Part) buffer {
	switch {
	case part.Kind == convo.Image:
		b = b.raw(`{"type":"input_image","image_url":`).text(part.URL).raw(`,"detail":`).textOrNull(part.Detail)
	case part.Kind == convo.File && strings.HasPrefix(part.URL, "data:"):
		b = b.raw(`{"type":"input_file","file_data":`).text(part.URL).raw(`,"filename":`).textOrNull(part.Filename)
	case part.Kind == convo.File:
		b = b.raw(`{"type":"input_file","file_url":`).text(part.URL).raw(`,"filename":`).textOrNull(part.Filename)
	default:
		b = b.raw(`{"type":"input_text","text":`).text(part.Text)
	}
	return b.raw(`}`)
}

func (b buffer) reasoning(it item) buffer {
	b = b.head("reasoning", it).raw(`,"summary":`)
	if it.status == inProgress {
		return b.summary("")
	}
	if b = b.summary(it.Text()); it.Raw != nil {
		b = b.sealed(it.Item)
	}
	return b
}

func (b buffer) summary(text string) buffer {
	if text == "" {
		return b.raw(`[]`)
	}
	return b.raw(`[`).summaryPart(text).raw(`]`)
}

func (b buffer) summaryPart(text string) buffer {
	return b.raw(`{"type":"summary_text","text":`).text(text).raw(`}`)
}

func (b buffer) call(call *convo.Call, withArguments bool) buffer {
	b = b.raw(`,"name":`).text(call.Name).raw(`,"arguments":`)
	if !withArguments {
		return b.text("")
	}
	return b.text(call.Arguments)
}

func (b buffer) serverCall(it item) buffer {
	call, running := it.Call, it.status == inProgress
	if call.Status == convo.Asked {
		return b.raw(`{"type":"mcp_approval_request","id":`).text(it.id).raw(`,"server_label":`).text(call.Server).call(call, true)
	}
	b = b.head("mcp_call", it).raw(`,"server_label":`).text(call.Server).call(call, !running || it.flavour.argumentsAtOnce)
	if call.Approval != "" {
		b = b.raw(`,"approval_request_id":`).text(approvalPrefix + call.Approval)
	} else if !it.flavour.wholeResults {
		b = b.raw(`,"approval_request_id":null`)
	}
	if it.flavour.wholeResults {
		return b.wholeResult(it)
	}
	return b.textResult(it)
}

func (b buffer) wholeResult(it item) buffer {
	switch b = b.raw(`,"output":`); {
	case it.status == inProgress:
		b = b.text("")
	case it.Call.Result == nil:
		b = b.text(it.OutcomeText())
	default:
		b = b.text(string(it.Call.Result))
	}
	if it.status == failed {
		b = b.raw(`,"error":`).text("[" + it.Call.Name + "] " + it.Call.Error)
	}
	return b
}

func (b buffer) textResult(it item) buffer {
	switch {
	case it.status == completed:
		return b.raw(`,"output":`).text(it.OutcomeText()).raw(`,"error":null`)
	case it.status != failed:
		return b.raw(`,"output":null,"error":null`)
	case it.Call.Code != 0:
		return b.raw(`,"output":null,"error":{"type":"mcp_protocol_error","code":`).number(it.Call.Code).raw(`,"message":`).text(it.Call.Error).raw(`}`)
	}
	return b.raw(`,"output":null,"error":{"type":"mcp_tool_execution_error","content":[{"type":"text","text":`).text(it.Call.Error).raw(`}]}`)
}

func (b buffer) listing(it item) buffer {
	b = b.raw(`{"type":"mcp_list_tools","id":`).text(it.id).raw(`,"server_label":`).text(it.Listing.Server).raw(`,"tools":[`)
	if it.status == inProgress {
		return b.raw(`]`)
	}
	for _, definition := range it.Listing.Tools {
		tool := rawjson.Split(definition) // the catalogue has read it once
		readOnly := rawjson.IsTrue(tool.Object("annotations").Get("readOnlyHint"))
		b = b.next().raw(`{"name":`).text(tool.Text("name")).raw(`,"description":`).text(tool.Text("description")).
			raw(`,"input_schema":`).jsonOr(tool.Get("inputSchema"), `{"type":"object"}`).
			raw(`,"annotations":{"read_only":`).raw(strconv.FormatBool(readOnly)).raw(`}}`)
	}
	return b.raw(`]`)
}
