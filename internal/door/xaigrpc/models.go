package xaigrpc

import (
	"context"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/text"
)

func (x *exchange) listModels(ctx context.Context) error {
	if err := x.stream.Receive(&xaipb.Empty{}); err != nil {
		return err
	}
	var list xaipb.Models
	for _, name := range x.loop.Models(ctx, x.caller) {
		list.Models = append(list.Models, &xaipb.Model{Name: valid(name)})
	}
	return x.send(&list)
}

func (x *exchange) getModel(context.Context) error {
	var in xaipb.Model
	if err := x.stream.Receive(&in); err != nil {
		return err
	}
	if !x.loop.HasModel(x.caller, in.Name) {
		return fault.New(fault.NotFound, "no model is named %q; ListLanguageModels lists them", text.Prefix(in.Name, maxQuoted))
	}
	return x.send(&xaipb.Model{Name: in.Name})
}
