package loop

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/text"
)

// rewriteHistory sets the next turn's items from the whole history.
func (r *run) rewriteHistory() (err error) {
	const room = 4 // for the prompt, and a turn with one call
	r.turn.Items = make([]convo.Item, 0, len(r.history)+room)
	if prompt := r.view.Prompt(); prompt != "" {
		r.turn.Items = append(r.turn.Items, convo.Say(convo.System, prompt))
	}
	r.turn.Items, err = r.appendForModel(r.turn.Items, r.history)
	return err
}

// appendForModel appends history in the form that backends take: server calls
// become function calls, and each run of calls is followed at once by its results.
func (r *run) appendForModel(items, history []convo.Item) ([]convo.Item, error) {
	results := map[string][]convo.Item{} // by call id, which some providers reuse in each turn
	answers := map[string]*convo.Answer{}
	approved := map[string]convo.Item{}
	asked := map[string]bool{}
	for _, it := range history {
		switch {
		case it.Kind == convo.FunctionResult:
			results[it.Call.ID] = append(results[it.Call.ID], it)
		case it.Kind == convo.ApprovalAnswer:
			answers[it.Answer.Approval] = it.Answer
		case it.Kind == convo.ServerCall && it.Call.Status == convo.Asked:
			asked[it.Call.Approval] = true
		case it.Kind == convo.ServerCall && it.Call.Approval != "":
			approved[it.Call.Approval] = it
		}
	}

	var owed []convo.Item
	told := map[string]bool{} // a client may repeat an approval request beside its answer
	for i, it := range history {
		if isCall := it.Kind == convo.ServerCall || it.Kind == convo.FunctionCall; !isCall || i > 0 && it.Turn != history[i-1].Turn {
			items, owed = append(items, owed...), nil
		}
		switch it.Kind {
		case convo.FunctionCall:
			given := results[it.Call.ID]
			if len(given) == 0 {
				return nil, fault.Field("input", "the call %q to %q has no output; send one with its call_id", it.Call.ID, it.Call.Name)
			}
			result := given[0]
			result.Call = &convo.Call{ID: it.Call.ID, Name: it.Call.Name, Status: result.Call.Status}
			items, owed, results[it.Call.ID] = append(items, it), append(owed, result), given[1:]
		case convo.ServerCall:
			outcome := it
			if it.Call.Status == convo.Asked && !told[it.Call.Approval] {
				told[it.Call.Approval] = true
				// An approved call is told where the model made it, not where it ran.
				var ran bool
				if outcome, ran = approved[it.Call.Approval]; !ran {
					outcome = notApproved(answers[it.Call.Approval])
				}
			} else if asked[it.Call.Approval] {
				continue
			}
			call := r.asFunctionCall(it)
			items, owed = append(items, call), append(owed, r.asFunctionResult(call.Call, outcome))
		case convo.FunctionResult, convo.ApprovalAnswer, convo.ToolListing:
		default:
			items = append(items, it)
		}
	}
	for id, unclaimed := range results {
		if len(unclaimed) > 0 {
			return nil, fault.Field("input", "the output for %q answers no call; send the call before it, or set previous_response_id", id)
		}
	}
	return append(items, owed...), nil
}

func (r *run) asFunctionCall(it convo.Item) convo.Item {
	c := it.Call
	name := c.Function
	if !gate.IsFunctionName(name) { // not known, or one that a provider would refuse to be shown
		name = r.view.Spell(c.Server, c.Name)
	}
	arguments := jsontext.Value(c.Arguments)
	if r.req.Among == nil { // otherwise the tools are offered by their own names
		name, arguments = r.view.Wrap(name, arguments)
	}
	call := &convo.Call{ID: cmp.Or(c.ID, "call_"+it.ID), Name: name, Arguments: string(arguments)}
	return convo.Item{Kind: convo.FunctionCall, Call: call, Raw: it.Raw, Origin: it.Origin}
}

func (r *run) asFunctionResult(call *convo.Call, outcome convo.Item) convo.Item {
	parts, status := outcome.Outcome(), convo.Completed
	if outcome.Call.Status == convo.Failed {
		// Most providers have no flag for a failed call, so the text has to say it.
		reason := cmp.Or(outcome.Call.Error, outcome.OutcomeText())
		parts, status = []convo.Part{{Kind: convo.Text, Text: "Error: " + reason}}, convo.Failed
	}
	if len(parts) == 0 {
		parts = []convo.Part{{Kind: convo.Text, Text: "(The tool returned nothing.)"}}
	}
	return convo.Item{
		Kind: convo.FunctionResult, Call: &convo.Call{ID: call.ID, Name: call.Name, Status: status},
		Parts: cut(parts, r.limits.ModelResultBytes),
	}
}

func notApproved(answer *convo.Answer) convo.Item {
	reason := "the call was not made: the user has not approved it"
	if answer != nil && !answer.Approve {
		reason = "the call was not made: the user refused it"
		if answer.Reason != "" {
			reason += ", saying: " + answer.Reason
		}
	}
	return convo.Item{Call: &convo.Call{Status: convo.Failed, Error: reason}}
}

// maxResultImages keeps one result from passing a provider's limit on images.
const maxResultImages = 16

// cut keeps a result from overflowing the model's context, and says what is missing.
func cut(parts []convo.Part, limit int) []convo.Part {
	kept := make([]convo.Part, 0, len(parts))
	room, missing, images := limit, 0, 0
	for _, part := range parts {
		if part.Kind == convo.Image {
			if images++; images > maxResultImages {
				continue
			}
		}
		whole := len(part.Text)
		part.Text = text.Prefix(part.Text, room)
		room, missing = max(room-whole, 0), missing+whole-len(part.Text)
		if part.Text != "" || whole == 0 {
			kept = append(kept, part)
		}
	}
	if missing > 0 {
		kept = append(kept, convo.Part{Kind: convo.Text, Text: fmt.Sprintf("[Result truncated: %d more bytes are not shown. Ask for less at a time.]", missing)})
	}
	if images > maxResultImages {
		kept = append(kept, convo.Part{Kind: convo.Text, Text: fmt.Sprintf("[%d more images are not shown.]", images-maxResultImages)})
	}
	return slices.Clip(kept)
}
