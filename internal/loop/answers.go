package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
)

// answered is a call that was Asked, and what the request says to it.
type answered struct {
	asked   convo.Item
	approve bool
}

// newAnswers returns the request's answers that are yet to be acted on. A
// replayed history also holds old ones: approvals that have their call, and
// refusals that the model has since replied to.
func (r *run) newAnswers(ctx context.Context) ([]answered, error) {
	input := r.response.Input
	if !slices.ContainsFunc(input, func(it convo.Item) bool { return it.Kind == convo.ApprovalAnswer }) {
		return nil, nil
	}
	calls := map[string]convo.Item{} // the last state of each approval
	for _, it := range r.history {
		if it.Kind == convo.ServerCall && it.Call.Approval != "" {
			calls[it.Call.Approval] = it
		}
	}
	replied := len(input) - 1
	for replied >= 0 && input[replied].Role != convo.Assistant {
		replied--
	}

	var answers []answered
	seen := map[string]bool{}
	for i, it := range input {
		if it.Kind != convo.ApprovalAnswer {
			continue
		}
		id := it.Answer.Approval
		call, known := calls[id]
		switch {
		case !known:
			return nil, fault.Field("input", "no approval request has the id that item %d answers; set previous_response_id, or replay the request", i)
		case seen[id]:
			return nil, fault.Field("input", "item %d answers an approval request a second time", i)
		}
		seen[id] = true
		if call.Call.Status != convo.Asked || !it.Answer.Approve && i < replied {
			continue
		}
		a := answered{asked: call, approve: it.Answer.Approve}
		if err := r.checkAnswer(ctx, i, a); err != nil {
			return nil, err
		}
		answers = append(answers, a)
	}
	return answers, nil
}

// checkAnswer refuses the answer in item i if it cannot be acted on.
func (r *run) checkAnswer(ctx context.Context, i int, a answered) error {
	err := r.view.CheckApproval(ctx, a.asked.Call.Approval)
	if refused, ok := errors.AsType[*gate.RefusedError](err); ok {
		// To go on from the call's result alone would repeat the calls that followed it.
		if ran, failed := r.keptOutcome(ctx, a.asked.Call.Approval); ran != nil {
			return fault.Field("input", `the call that item %d answers has run, in a response that then failed; `+
				`to go on from there, leave out the input and set previous_response_id to "resp_%s"`, i, failed)
		}
		if a.approve || refused.Unknown {
			return fault.Field("input", "the call that item %d answers cannot be made: %s", i, refused.Reason)
		}
	} else if err != nil {
		return err
	}
	if a.approve && r.view.Lookup(r.gateCall(a.asked).Name) == nil {
		return fault.Field("tools", "item %d approves a call to a tool that this request does not offer; repeat the mcp entry for %q", i, a.asked.Call.Server)
	}
	return nil
}

// keptOutcome returns an approved call that ran in a response which then failed, or nil.
func (r *run) keptOutcome(ctx context.Context, approval string) (call *convo.Call, response string) {
	call, response, _ = r.Store.Outcome(ctx, r.req.Caller.Owner(), approval) // without it, the outcome is unknown
	return call, response
}

// noteLostOutcomes finds the calls that still wait in this history, but were
// answered by a request that failed, or that began another branch. A model that
// was told they had not been made would make them again.
func (r *run) noteLostOutcomes(ctx context.Context) {
	settled := map[string]bool{}
	lookups := maxCallsPerTurn
	for _, it := range slices.Backward(r.history) {
		switch {
		case it.Kind == convo.ApprovalAnswer:
			settled[it.Answer.Approval] = true
		case it.Kind != convo.ServerCall || settled[it.Call.Approval]:
		case it.Call.Status != convo.Asked:
			settled[it.Call.Approval] = true
		case lookups > 0:
			if lookups--; r.view.Answered(ctx, it.Call.Approval) {
				ran, _ := r.keptOutcome(ctx, it.Call.Approval)
				r.history = append(r.history, convo.Item{Kind: convo.ServerCall, Call: cmp.Or(ran, &convo.Call{
					Approval: it.Call.Approval, Status: convo.Failed,
					Error: "the outcome is unknown: the user answered the request for approval elsewhere, so the call may have run",
				})})
			}
		}
	}
}

// actOnAnswers runs the approved calls and spends the refused ones.
func (r *run) actOnAnswers(ctx context.Context) error {
	var approved []convo.Item
	for _, a := range r.answers {
		call := *a.asked.Call
		if !a.approve {
			if err := r.view.Decline(ctx, call.Approval, r.gateCall(a.asked)); err != nil {
				return err
			}
			continue
		}
		call.Status = convo.Running
		approved = append(approved, convo.Item{Kind: convo.ServerCall, ID: newID(), Call: &call})
	}
	if len(approved) == 0 {
		return nil
	}
	r.history = append(r.history, r.callServers(ctx, approved)...)
	return r.rewriteHistory()
}
