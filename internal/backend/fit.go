package backend

import (
	"cmp"
	"slices"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/dialect/schema"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// fit returns a copy of req that holds only what the provider takes, so that a
// codec has merely to write it down.
func (b *Backend) fit(req *convo.Request) *convo.Request {
	out := *req
	out.Model = cmp.Or(b.model, req.Model)
	for _, s := range b.dropped {
		s.clear(&out.Settings)
	}
	b.fitChoice(&out)
	out.Functions = b.fitFunctions(out.Functions)
	out.Items = b.fitItems(req)
	if f := out.Format; b.quirks.ClosedAnswers && f != nil && f.Schema != nil {
		out.Format = &convo.Format{Name: f.Name, Description: f.Description, Strict: f.Strict, Schema: schema.Close(f.Schema)}
	}
	return &out
}

// fitChoice withholds the tools that the choice rules out, unless the provider
// can be trusted with them, which keeps its prompt cache. Whatever serves Chat
// Completions may ignore tool_choice without a word.
func (b *Backend) fitChoice(req *convo.Request) {
	honoured := b.quirks.ToolChoice
	if honoured == "named" && b.quirks.Dialect != convo.Chat {
		return
	}
	if req.Choice.Mode == convo.None {
		req.Functions, req.Hosted = nil, nil
	} else if i := slices.IndexFunc(req.Functions, func(f convo.Function) bool { return f.Name == req.Choice.Function }); i >= 0 {
		req.Functions, req.Hosted = req.Functions[i:i+1], nil
	}
	switch honoured {
	case "mode":
		req.Choice.Function = ""
	case "ignored":
		req.Choice = convo.Choice{}
	}
}

func (b *Backend) fitFunctions(functions []convo.Function) []convo.Function {
	functions = slices.Clone(functions)
	lax := false
	for i := range functions {
		f := &functions[i]
		if f.FromServer || rawjson.Absent(f.Parameters) {
			f.Parameters = b.schemas.Rewrite(f.Parameters)
		}
		if f.FromServer && b.quirks.StrictByDefault { // it would make every argument required
			f.Strict = &lax
		}
	}
	return functions
}

func (b *Backend) fitItems(req *convo.Request) []convo.Item {
	out := make([]convo.Item, 0, len(req.Items))
	calls := pastCalls{quirks: &b.quirks, req: req}
	for _, item := range req.Items {
		own := item.Origin.Dialect == b.origin.Dialect && (item.Origin.Provider == "" || item.Origin.Provider == b.origin.Provider)
		switch item.Kind {
		case convo.Reasoning:
			if !b.quirks.ReplayReasoning || !own && isSealed(&item) {
				continue
			}
		case convo.Opaque:
			if !own {
				continue
			}
		case convo.FunctionCall:
			item.Call = calls.call(item.Call)
		case convo.FunctionResult:
			item.Call = calls.result(item.Call)
		default:
		}
		if !own {
			item.Raw = nil
		}
		if dialect.HasMedia(item.Parts) {
			item.Parts = b.fitMedia(&item)
		}
		out = append(out, item)
	}
	return out
}

// isSealed reports whether reasoning belongs to some provider, as opposed to
// being plain text that a caller sent back.
func isSealed(reasoning *convo.Item) bool {
	return reasoning.Origin.Provider != "" || reasoning.Raw != nil && reasoning.Origin.Dialect != convo.Responses ||
		!rawjson.Absent(dialect.Replayed(reasoning.Raw).Get("encrypted_content"))
}
