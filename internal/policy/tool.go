package policy

import (
	"fmt"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Tool is a tool under a [Grant]. It is immutable.
type Tool struct {
	*catalog.Tool // as the model sees it
	Published     *catalog.Tool

	// Admission is Allow or Ask, and the last rule that had a say.
	Admission Decision

	// judged is what the effect is read from: the author's text, and the
	// narrowed schema with its fixed arguments still in it.
	judged     *catalog.Tool
	stated     effect.Effect
	arguments  []ArgumentRule
	conditions []*Condition
	schema     *publishedSchema
	verdict    *verdict
}

// verdict is worked out on first use, and shared until a rule changes the tool.
type verdict struct {
	once sync.Once
	effect.Verdict
}

// publishedSchema is compiled on first use, and shared by every narrowing of a tool.
type publishedSchema struct {
	once     sync.Once
	compiled *jsonschema.Schema
	shape    shape
	err      error
}

func newTool(published *catalog.Tool) *Tool {
	return &Tool{
		Tool: published, Published: published, judged: published, schema: new(publishedSchema), verdict: new(verdict),
		Admission: Decision{Outcome: Allow, Rule: RuleNoList, Reason: "no list is set, so every tool is allowed"},
	}
}

// Effect says what the tool can still do under its rules.
func (t *Tool) Effect() effect.Verdict {
	t.verdict.once.Do(func() {
		var narrowed []string
		for _, rule := range t.arguments {
			if rule.Value != nil || rule.Limit != nil && rule.Limit.constrains {
				narrowed = append(narrowed, rule.Name)
			}
		}
		t.verdict.Verdict = effect.Of(t.judged, t.stated, narrowed...)
	})
	return t.verdict.Verdict
}

func (t *Tool) isCertainRead() bool {
	verdict := t.Effect()
	return verdict.Effect == effect.Read && verdict.Certain
}

// SchemaError says why the published schema cannot be compiled, if so. Such a
// tool stays callable: the operator's rules are enforced, and the schema is left
// to its server.
func (t *Tool) SchemaError() error { return t.publishedSchema().err }

func (t *Tool) publishedSchema() *publishedSchema {
	s := t.schema
	s.once.Do(func() {
		s.shape = shapeOf(t.Published.InputSchema)
		s.compiled, s.err = compileSchema(t.Published.InputSchema, false)
	})
	return s
}

// indexedScope is a scope that is about to meet a whole catalogue.
type indexedScope struct {
	*Scope
	denied, listed func(name string) *Pattern
	needsApproval  func(*Tool) bool
}

func (s *Scope) indexed() *indexedScope {
	return &indexedScope{s, firstMatch(s.Denied), firstMatch(s.Allowed.Patterns), s.Approval.required()}
}

// admit returns the tool as the scope leaves it, and whether it is still visible.
func (s *indexedScope) admit(t *Tool) (*Tool, Decision) {
	for i := range s.Rules {
		if s.Rules[i].Name.Match(t.Name) {
			t = t.under(&s.Rules[i])
		}
	}
	if denied := s.denied(t.Name); denied != nil {
		return t, Decision{Deny, RuleDenied, denied.At, fmt.Sprintf("%q is denied", denied.Text)}
	}
	d := t.Admission
	admitted := func(rule Rule, at Position, reason string) {
		if d.Outcome == Allow { // an earlier Ask stands
			d = Decision{Allow, rule, at, reason}
		}
	}
	if !s.Allowed.IsAll() {
		listed := s.listed(t.Name)
		if listed == nil {
			return t, Decision{Deny, RuleAllowed, s.Allowed.At, "it is not on the list"}
		}
		admitted(RuleAllowed, listed.At, fmt.Sprintf("%q is on the list", listed.Text))
	} else if d.Rule == RuleNoList && d.At == (Position{}) {
		d.At = s.At
	}
	if s.ReadOnly {
		if !t.isCertainRead() {
			return t, Decision{Deny, RuleReadOnly, s.ReadOnlyAt, "it is not certain to only read: " + t.Effect().Reason}
		}
		admitted(RuleReadOnly, s.ReadOnlyAt, "it only reads: "+t.Effect().Reason)
	}
	if d.Outcome == Allow && s.needsApproval(t) {
		d = Decision{Ask, RuleApproval, s.Approval.At, "each call needs a person's approval"}
	}
	if d == t.Admission {
		return t, d
	}
	narrowed := *t
	narrowed.Admission = d
	return &narrowed, d
}

// under returns the tool with one more rule on it.
func (t *Tool) under(rule *ToolRule) *Tool {
	ruled := *t
	ruled.verdict = new(verdict)
	if rule.Description != "" {
		ruled.Tool = ruled.With("description", rawjson.Quote(rule.Description))
	}
	if rule.Effect != "" {
		ruled.stated = rule.Effect
	}
	if rule.When != nil {
		ruled.conditions = append(slices.Clip(t.conditions), rule.When)
	}
	if len(rule.Arguments) > 0 {
		ruled.arguments = slices.Concat(t.arguments, rule.Arguments)
		ruled.Tool = ruled.With("inputSchema", narrowSchema(t.InputSchema, rule.Arguments, hideFixed))
		ruled.judged = t.judged.With("inputSchema", narrowSchema(t.judged.InputSchema, rule.Arguments, showFixed))
	}
	return &ruled
}
