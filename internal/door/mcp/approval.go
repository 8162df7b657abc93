package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// approval is a call that the gate holds until a person has answered.
type approval struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	Tool   string `json:"tool"`
}

// heldFor returns the approval that err asks for, or nil.
func heldFor(err error) *approval {
	if asked, ok := errors.AsType[*gate.AskError](err); ok {
		return &approval{asked.Approval, asked.Server, asked.Tool}
	}
	return nil
}

// question returns the params of an elicitation with no fields, which a client
// shows as a choice between accepting and declining. The arguments are the
// client's own: those that the operator fixes are not for it to see.
func (a *approval) question(call gate.Call) jsontext.Value {
	arguments := jsontext.Value("{}")
	if !rawjson.Absent(call.Arguments) {
		arguments = call.Arguments.Clone()
	}
	// This also undoes needless escapes, behind which a word could hide. Every digit stays.
	_ = arguments.Format(jsontext.WithIndent("  ")) // the message has been parsed
	message := fmt.Sprintf("Allow this call?\n\nServer: %q\nTool: %q\nArguments: %s", a.Server, a.Tool, arguments)
	return rawjson.Object{
		{Name: "message", Value: rawjson.Quote(text.Printable(message))},
		{Name: "requestedSchema", Value: jsontext.Value(`{"type":"object","properties":{}}`)},
	}.Encode()
}

// settle acts on a person's answer. Only an acceptance lets the call go on.
func (r *request) settle(ctx context.Context, id string, call *gate.Call, answer jsontext.Value) error {
	if rawjson.Split(answer).Text("action") != "accept" {
		return r.decline(ctx, id, *call, "the user declined it")
	}
	call.Approval = id
	return nil
}

// decline spends an approval, even if the client has left, and returns the refusal.
func (r *request) decline(ctx context.Context, id string, call gate.Call, reason string) error {
	if err := r.view.Decline(context.WithoutCancel(ctx), id, call); err != nil {
		return err
	}
	return &gate.RefusedError{Tool: call.Name, Reason: reason}
}
