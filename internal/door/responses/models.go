package responses

import (
	"net/http"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/text"
)

func (x *exchange) listModels() error {
	b := buffer(`{"object":"list","data":[`)
	for _, name := range x.loop.Models(x.r.Context(), x.caller) {
		b = b.next().model(name)
	}
	x.reply(http.StatusOK, b.raw(`]}`))
	return nil
}

func (x *exchange) describeModel() error {
	name := x.r.PathValue("id")
	if !x.loop.HasModel(x.caller, name) {
		unknown := fault.New(fault.NotFound, "no model is named %q; %s/models lists them", text.Prefix(name, maxQuoted), x.prefix)
		unknown.Field = "model"
		return unknown
	}
	x.reply(http.StatusOK, buffer{}.model(name))
	return nil
}

func (b buffer) model(name string) buffer {
	return b.raw(`{"id":`).text(name).raw(`,"object":"model","created":0,"owned_by":"tamis"}`)
}
