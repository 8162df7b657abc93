package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/store"
	"github.com/tamis-mcp/tamis/internal/text"
)

// AskError says that a call waits for a person. If they agree, the same caller
// repeats the same call with Approval; it then runs, once.
type AskError struct {
	Approval     string // letters and digits
	Server, Tool string
	Arguments    jsontext.Value // as they would be sent, with any that the operator fixed
}

func (e *AskError) Error() string {
	return fmt.Sprintf("the call to %q on server %q needs a person's approval", e.Tool, e.Server)
}

// settle decides a call that needs approval: by the one it brings, or by asking for one.
func (g *Gate) settle(ctx context.Context, t *target, c Call) error {
	switch {
	case c.Approval != "":
		t.Approval = c.Approval
		err := g.Store.ConsumeApproval(ctx, t.Caller.Owner(), c.Approval, binding(t, c.RequestState))
		if reason := spent(err); reason != "" {
			t.Decision.Outcome, t.Decision.Reason = policy.Deny, reason
			return nil
		}
		if err == nil {
			t.Decision.Outcome = policy.Allow
		}
		return g.storeError(err)
	case c.CanAsk || c.Confirm != nil:
		var err error
		t.Approval, err = g.issue(ctx, t, c)
		return err
	}
	t.Decision.Outcome, t.Decision.Reason = policy.Deny, "it needs a person's approval, and this client cannot ask for one"
	return nil
}

// ask returns the question, unless the call brings a way to have it answered now.
func (v *View) ask(ctx context.Context, c Call, question *AskError) (Result, error) {
	switch {
	case c.Confirm == nil:
		return Result{}, question
	case c.Confirm(ctx, question):
		c.Approval = question.Approval
		return v.Call(ctx, c)
	}
	return Result{}, cmp.Or[error](v.Decline(ctx, question.Approval, c), &RefusedError{Tool: c.Name, Reason: "the user refused it"})
}

// maxApprovalID leaves a door room for its own prefix within the 64 characters of an item's id.
const maxApprovalID = 59

func (g *Gate) issue(ctx context.Context, t *target, c Call) (string, error) {
	approval := store.Approval{
		ID:      text.Prefix(c.ApprovalPrefix+strings.ToLower(rand.Text()), maxApprovalID),
		Owner:   t.Caller.Owner(),
		Binding: binding(t, c.RequestState),
		Expires: time.Now().Add(t.source.rules.Config.Limits.ApprovalTTL),
	}
	return approval.ID, g.storeError(g.Store.CreateApproval(ctx, approval))
}

// binding ties an approval to what the person saw: this server, this definition
// of the tool, these arguments. Credentials are left out, as tokens are renewed.
func binding(t *target, state jsontext.Value) string {
	address := ""
	if u := t.source.endpoint.URL; u != nil && t.source.config == nil {
		address = withoutUser(u).String()
	}
	return rawjson.Digest(rawjson.Of([]string{t.Server, address, t.tool.Published.Digest(), rawjson.Digest(t.Arguments), rawjson.Unquote(state)}))
}

// spent says why an approval cannot be used, or "" if err is of another kind.
func spent(err error) string {
	switch {
	case errors.Is(err, store.ErrUsed):
		return "its approval has already been answered"
	case errors.Is(err, store.ErrExpired):
		return "its approval has expired"
	case errors.Is(err, store.ErrNotFound):
		return "no such approval was asked of this caller for this tool and these arguments"
	}
	return ""
}

func (g *Gate) storeError(err error) error {
	if err == nil {
		return nil
	}
	g.Logger.Error("approvals cannot be kept", "error", err)
	return &fault.Error{Message: "the call was not made: its approval cannot be recorded", Cause: err}
}

// CheckApproval returns a [*RefusedError] if the caller can no longer answer this approval.
func (v *View) CheckApproval(ctx context.Context, id string) error {
	_, err := v.gate.Store.Approval(ctx, v.caller.Owner(), id)
	if reason := spent(err); reason != "" {
		return &RefusedError{Unknown: errors.Is(err, store.ErrNotFound), Reason: reason}
	}
	return v.gate.storeError(err)
}

// Answered reports whether one of the caller's approvals has been granted or declined.
func (v *View) Answered(ctx context.Context, id string) bool {
	_, err := v.gate.Store.Approval(ctx, v.caller.Owner(), id)
	return errors.Is(err, store.ErrUsed)
}

// Decline spends an approval that the person refused, so that it cannot be granted later.
func (v *View) Decline(ctx context.Context, id string, c Call) error {
	approval, err := v.gate.Store.Approval(ctx, v.caller.Owner(), id)
	if err == nil {
		err = v.gate.Store.ConsumeApproval(ctx, approval.Owner, id, approval.Binding)
	}
	if spent(err) != "" {
		return nil
	}
	if err != nil {
		return v.gate.storeError(err)
	}
	c.Name, c.Arguments = v.Unwrap(c.Name, c.Arguments)
	t, _ := v.decide(ctx, c) // only to name the call in the record
	t.Approval = id
	t.Decision.Outcome, t.Decision.Rule = policy.Deny, policy.RuleApproval
	_, err = v.gate.Audit.Before(t.Call)
	return err
}
