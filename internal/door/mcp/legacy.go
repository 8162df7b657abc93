package mcp

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxRounds bounds how often one legacy request is repeated with more input.
const maxRounds = 32

// runLegacy finishes an operation within one request, since a legacy client knows
// no input_required: the door puts each question to it, and repeats the call.
func (d *Door) runLegacy(ctx context.Context, r *request, do operation, call gate.Call) (jsontext.Value, error) {
	if r.can != 0 {
		call.Peer.Ask = func(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error) {
			return d.ask(ctx, r, method, params)
		}
	}
	for range maxRounds {
		result, err := do(ctx, call)
		if asked := heldFor(err); asked != nil {
			answer, err := d.ask(ctx, r, methodElicit, asked.question(call))
			if err != nil {
				return nil, r.decline(ctx, asked.ID, call, "it needs a person's approval, and the client gave no answer")
			}
			if err := r.settle(ctx, asked.ID, &call, answer); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		if !result.InputRequired {
			return d.adapt(r, result), nil
		}
		members := result.Members
		call.Approval, call.RequestState = result.Approval, members.Get("requestState")
		if call.InputResponses, err = d.askAll(ctx, r, members.Object("inputRequests")); err != nil {
			return nil, err
		}
	}
	return nil, failure("the server still wanted more input after %d rounds", maxRounds)
}

// askAll returns the inputResponses to a modern server's inputRequests.
func (d *Door) askAll(ctx context.Context, r *request, questions rawjson.Object) (jsontext.Value, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	answers := make(rawjson.Object, len(questions))
	for i, q := range questions {
		question := rawjson.Split(q.Value)
		method := question.Text("method")
		answer, err := d.ask(ctx, r, method, question.Get("params"))
		if err != nil {
			return nil, failure("the server needs an answer to %s, and got none: %v", text.Prefix(method, maxQuoted), err)
		}
		answers[i] = rawjson.Member{Name: q.Name, Value: answer}
	}
	return answers.Encode(), nil
}

func undeclared(method string) error {
	return mcpwire.Errorf(mcpwire.CodeMethodNotFound, "the client has not declared the capability for this %s", text.Prefix(method, maxQuoted))
}

// ask sends a legacy client a request, and waits for as long as a person may take.
func (d *Door) ask(ctx context.Context, r *request, method string, params jsontext.Value) (jsontext.Value, error) {
	members := rawjson.Split(params)
	if !r.can.answers(method, members) {
		return nil, undeclared(method)
	}
	id := rand.Text()
	if members.Text("mode") == "url" && members.Get("elicitationId") == nil { // only the legacy era requires one
		members = members.With("elicitationId", rawjson.Quote(id))
	}
	answered, forget := r.session.expect(id)
	defer forget()
	if err := r.out.send(mcpwire.Message{ID: rawjson.Quote(id), Method: method, Params: members.Encode()}); err != nil {
		return nil, failure("the client has left")
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return nil, answer.Error
		}
		return answer.Result, nil
	case <-ctx.Done():
	case <-r.leaving:
	case <-time.After(d.opts.Gate.Config().Limits.ApprovalTTL):
	}
	withdrawal := rawjson.Object{{Name: "requestId", Value: rawjson.Quote(id)}}
	_ = r.out.send(mcpwire.Message{Method: methodCancelled, Params: withdrawal.Encode()}) // it may have left
	return nil, failure("the client did not answer")
}
