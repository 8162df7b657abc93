package mcp

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	// statePrefix marks a requestState as the door's. Any other is a server's, and passes untouched.
	statePrefix = "tamis."
	// approvalKey is the key, in inputRequests, of the door's own question.
	approvalKey = "approval"
)

// state is what the door has a modern client carry to the next round.
type state struct {
	Parked   string    `json:"parked,omitzero"`   // the ticket of a call that waits for the answer
	Asked    *approval `json:"asked,omitzero"`    // the approval that the person has been asked for
	Approval string    `json:"approval,omitzero"` // of a call that has been approved, and has begun

	// These are for the server.
	Server    jsontext.Value `json:"server,omitzero"`
	Responses jsontext.Value `json:"responses,omitzero"`
}

// runModern runs one round of an operation. Whatever needs the client's help
// ends the request with input_required, and goes on when the client repeats it.
func (d *Door) runModern(ctx context.Context, r *request, do operation, call gate.Call) (jsontext.Value, error) {
	s, err := d.openState(ctx, r, call)
	if err != nil {
		return nil, err
	}
	responses := r.params.Get("inputResponses")
	if rawjson.Absent(responses) {
		responses = nil
	} else if responses.Kind() != '{' {
		return nil, invalidParams(`"inputResponses" must be an object`)
	}
	call.Approval, call.RequestState, call.InputResponses = s.Approval, s.Server, responses

	if s.Asked != nil {
		answer := rawjson.Split(responses).Get(approvalKey)
		if answer == nil {
			return d.inputRequired(ctx, r, call, approvalKey, methodElicit, s.Asked.question(call), s)
		}
		if err := r.settle(ctx, s.Asked.ID, &call, answer); err != nil {
			return nil, err
		}
		call.InputResponses = s.Responses
	}
	var o outcome
	switch {
	case s.Parked != "":
		o = d.parking.resume(ctx, r, s.Parked, call)
	case r.can != 0:
		o = d.parking.start(ctx, r, do, call)
	default:
		o.result, o.err = do(ctx, call)
	}
	return d.endRound(ctx, r, call, o)
}

func (d *Door) endRound(ctx context.Context, r *request, call gate.Call, o outcome) (jsontext.Value, error) {
	if q := o.question; q != nil {
		return d.inputRequired(ctx, r, call, q.key, q.method, q.params, state{Parked: o.ticket})
	}
	if asked := heldFor(o.err); asked != nil {
		s := state{Asked: asked, Server: call.RequestState, Responses: call.InputResponses}
		return d.inputRequired(ctx, r, call, approvalKey, methodElicit, asked.question(call), s)
	}
	if o.err != nil {
		return nil, o.err
	}
	if !o.result.InputRequired {
		return d.adapt(r, o.result), nil
	}
	members := o.result.Members
	// The server may itself be a Tamis.
	if o.result.Approval != "" || strings.HasPrefix(members.Text("requestState"), statePrefix) {
		sealed, err := d.sealState(ctx, r, call, state{Approval: o.result.Approval, Server: members.Get("requestState")})
		if err != nil {
			return nil, err
		}
		members = members.With("requestState", sealed)
	}
	return d.modernResult(members), nil
}

// inputRequired returns a result that asks the client one question.
func (d *Door) inputRequired(ctx context.Context, r *request, call gate.Call, key, method string, params jsontext.Value, s state) (jsontext.Value, error) {
	sealed, err := d.sealState(ctx, r, call, s)
	if err != nil {
		return nil, err
	}
	question := rawjson.Object{{Name: "method", Value: rawjson.Quote(method)}, {Name: "params", Value: rawjson.Split(params).Encode()}}
	return d.modernResult(rawjson.Object{
		{Name: "resultType", Value: jsontext.Value(`"input_required"`)},
		{Name: "inputRequests", Value: rawjson.Object{{Name: key, Value: question.Encode()}}.Encode()},
		{Name: "requestState", Value: sealed},
	}), nil
}

func (d *Door) sealState(ctx context.Context, r *request, call gate.Call, s state) (jsontext.Value, error) {
	token, err := d.seal.close(ctx, rawjson.Of(s), r.stateBinding(call)...)
	return rawjson.Quote(statePrefix + token), err
}

func (d *Door) openState(ctx context.Context, r *request, call gate.Call) (s state, err error) {
	given := r.params.Get("requestState")
	if rawjson.Absent(given) {
		return s, nil
	}
	if given.Kind() != '"' {
		return s, invalidParams(`"requestState" must be a string`)
	}
	token, ours := strings.CutPrefix(rawjson.Unquote(given), statePrefix)
	if !ours {
		return state{Server: given}, nil
	}
	payload, err := d.seal.open(ctx, token, r.stateBinding(call)...)
	if errors.Is(err, errForged) {
		return s, invalidParams("this requestState was not issued to this caller for this request; repeat the request exactly, or start again without it")
	}
	if err != nil {
		return s, err
	}
	err = json.Unmarshal(payload, &s, rawjson.Lenient)
	return s, err
}

// stateBinding ties a state to one caller's one request.
func (r *request) stateBinding(call gate.Call) []string {
	arguments := rawjson.Digest(rawjson.Split(call.Arguments).Encode())
	return []string{"state", r.caller.Owner(), r.label, r.method, call.Name, arguments}
}
