package responses

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"mime"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

var itemTypes = []string{
	"message", "function_call", "function_call_output", "reasoning", "item_reference",
	"mcp_call", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response",
}

func (r *request) readInput(v value) {
	if v.raw.Kind() == '"' {
		r.Items = []convo.Item{convo.Say(convo.User, v.text())}
	} else if v.is('[', "a string or an array of items") {
		for element := range v.elements() {
			r.addItem(element.required().object())
		}
	}
}

func (r *request) addItem(o object) {
	kind := o.get("type").text()
	if kind == "item_reference" || kind == "" && o.get("role").absent() && o.get("content").absent() && !o.get("id").absent() {
		r.readReference(o.get("id"))
		return
	}
	it := r.readItem(kind, o)
	if it.Call != nil {
		unseal(o.get("encrypted_content"), convo.FunctionCall, &it)
	}
	r.Items = append(r.Items, it)
}

// readItem passes over members that it does not know, since SDKs add their own
// to the items that they replay. Only a hosted tool's record is forwarded as written.
func (r *request) readItem(kind string, o object) convo.Item {
	switch kind {
	case "message", "":
		return readMessage(o)
	case "function_call":
		return convo.Item{Kind: convo.FunctionCall, Call: &convo.Call{
			ID: o.get("call_id").word(), Name: o.get("name").word(), Arguments: readArguments(o),
		}}
	case "function_call_output":
		call := &convo.Call{ID: o.get("call_id").word(), Status: convo.Completed}
		return convo.Item{Kind: convo.FunctionResult, Call: call, Parts: readContent(o.get("output"))}
	case "reasoning":
		return readReasoningItem(o)
	case "mcp_call":
		return r.readServerCall(o)
	case "mcp_list_tools":
		return readListing(o)
	case "mcp_approval_request":
		call := readCall(o)
		call.Status, call.Approval = convo.Asked, bareID(o.get("id").word(), approvalPrefix)
		return convo.Item{Kind: convo.ServerCall, Call: call}
	case "mcp_approval_response":
		return convo.Item{Kind: convo.ApprovalAnswer, Answer: &convo.Answer{
			Approval: bareID(o.get("approval_request_id").word(), approvalPrefix),
			Approve:  o.get("approve").required().isTrue(),
			Reason:   o.get("reason").text(),
		}}
	}
	if !door.IsHostedRecord(kind, o.raw) {
		o.get("type").refuse("items of type %q are not supported%s", text.Prefix(kind, maxQuoted), text.DidYouMean(kind, itemTypes))
	}
	return convo.Item{Kind: convo.Opaque, Raw: o.raw.Clone(), Origin: convo.Origin{Dialect: convo.Responses}}
}

// readReference adds a stored item, but only once: a few bytes must not stand for any number of large results.
func (r *request) readReference(v value) {
	id := v.word()
	if r.referred[id] || v.failed() {
		return
	}
	switch it, err := r.stored(id); {
	case err != nil:
		*v.err = err
	case it == nil:
		v.refuse(`no stored item has this id; send the item itself, as SDKs do when "store" is false`)
	default:
		r.Items, r.referred[id] = append(r.Items, *it), true
	}
}

func readMessage(o object) convo.Item {
	role := o.get("role").required().oneOf("user", "assistant", "system", "developer")
	if calls := o.get("tool_calls"); !calls.absent() {
		calls.refuse("belongs to Chat Completions; send each call as a function_call item")
	}
	it := convo.Item{Kind: convo.Message, Role: convo.Role(role), Parts: readContent(o.get("content"))}
	// Some models need to be told again which of their messages were mere commentary.
	if phase := o.get("phase").text(); phase != "" {
		it.Raw = jsontext.Value(buffer(`{"type":"message","phase":`).text(phase).raw(`}`))
		it.Origin.Dialect = convo.Responses
	}
	return it
}

func readContent(v value) []convo.Part {
	if v.raw.Kind() == '"' {
		return []convo.Part{{Kind: convo.Text, Text: v.text()}}
	}
	v.required().is('[', "a string or an array of parts")
	var parts []convo.Part
	for element := range v.elements() {
		parts = append(parts, readPart(element.object()))
	}
	return parts
}

func readPart(o object) convo.Part {
	if id := o.get("file_id"); !id.absent() {
		id.refuse("names a file that the provider keeps, and this gateway has no Files API; send a URL or the data itself")
	}
	switch o.get("type").required().oneOf("input_text", "output_text", "text", "refusal", "input_image", "input_file") {
	case "refusal":
		return convo.Part{Kind: convo.Refusal, Text: o.get("refusal").text()}
	case "input_image":
		url := o.get("image_url")
		if url.raw.Kind() == '{' {
			url = url.object().get("url")
		}
		return convo.Part{Kind: convo.Image, URL: readURL(url), Detail: o.get("detail").text()}
	case "input_file":
		return readFile(o)
	}
	part := convo.Part{Kind: convo.Text, Text: o.get("text").required().text()}
	if annotations := o.get("annotations"); annotations.is('[', "an array") && string(annotations.raw) != "[]" {
		part.Annotations = annotations.raw.Clone()
	}
	return part
}

func readFile(o object) convo.Part {
	part := convo.Part{Kind: convo.File, Filename: o.get("filename").text(), URL: o.get("file_data").text()}
	switch {
	case part.URL == "":
		part.URL = readURL(o.get("file_url"))
	case !strings.HasPrefix(part.URL, "data:"):
		mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(part.Filename)), ";")
		if mediaType == "" {
			o.get("file_data").refuse("has no media type; write it as a data: URL, such as data:application/pdf;base64,...")
		}
		part.URL = "data:" + mediaType + ";base64," + part.URL
	}
	return part
}

func readURL(v value) string {
	url := v.word()
	if !convo.IsMediaURL(url) {
		v.refuse("must be an http, https or data: URL")
	}
	return url
}

func readArguments(o object) string { return cmp.Or(o.get("arguments").text(), "{}") }

func readCall(o object) *convo.Call {
	call := &convo.Call{Server: o.get("server_label").text(), Name: o.get("name").text(), Arguments: readArguments(o)}
	if id := o.get("id").text(); id != "" {
		// The same id in every replay lets the provider's prompt cache hit.
		sum := sha256.Sum256([]byte(id))
		call.ID = "call_" + hex.EncodeToString(sum[:12])
	}
	return call
}

func (r *request) readServerCall(o object) convo.Item {
	call := readCall(o)
	call.Approval = bareID(o.get("approval_request_id").text(), approvalPrefix)
	call.Error, call.Code = readCallError(o.get("error"), call.Name)
	it := convo.Item{Kind: convo.ServerCall, Call: call}
	output := o.get("output").text()
	if r.flavour.wholeResults && isResult(output) {
		call.Result = jsontext.Value(output)
	} else if output != "" {
		it.Parts = []convo.Part{{Kind: convo.Text, Text: output}}
	}

	switch status := o.get("status").text(); {
	case call.Error != "" || status == "failed":
		call.Status = convo.Failed
	case status == "completed" || status == "" || output != "":
		call.Status = convo.Completed
	default:
		call.Status, call.Error = convo.Failed, "the call did not finish, and its outcome is unknown"
	}
	return it
}

func isResult(output string) bool {
	result := rawjson.Split([]byte(output))
	return result.Get("content").Kind() == '[' || result.Get("structuredContent") != nil
}

// readCallError takes either flavour's form.
func readCallError(v value, tool string) (message string, code int) {
	if v.raw.Kind() != '{' {
		return strings.TrimPrefix(v.text(), "["+tool+"] "), 0
	}
	o := v.object()
	if number := o.get("code"); !number.absent() {
		code = int(number.integer())
	}
	content := o.get("content").raw
	result := convo.Item{Call: &convo.Call{Result: rawjson.Object{}.With("content", content).Encode()}}
	return cmp.Or(o.get("message").text(), rawjson.Unquote(content), result.OutcomeText(), "the call failed"), code
}

// readListing keeps a replayed listing only to show it again. What the model
// gets is always what the gate allows now.
func readListing(o object) convo.Item {
	listing := &convo.Listing{Server: o.get("server_label").word()}
	for element := range o.get("tools").elements() {
		tool := element.object()
		definition := buffer(`{"name":`).text(tool.get("name").text()).raw(`,"description":`).text(tool.get("description").text()).
			raw(`,"inputSchema":`).jsonOr(tool.get("input_schema").raw, `{}`)
		if rawjson.IsTrue(tool.members.Object("annotations").Get("read_only")) {
			definition = definition.raw(`,"annotations":{"readOnlyHint":true}`)
		}
		listing.Tools = append(listing.Tools, jsontext.Value(definition.raw(`}`)))
	}
	return convo.Item{Kind: convo.ToolListing, Listing: listing}
}
