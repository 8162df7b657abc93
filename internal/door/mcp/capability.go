package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// capabilities are the questions that a client can answer. Whatever else it
// declares cannot be relayed, so no server is told of it.
type capabilities uint8

const (
	elicitForm capabilities = 1 << iota
	elicitURL
	sampling
	samplingTools
	samplingContext
	roots
)

const (
	methodElicit = "elicitation/create"
	methodSample = "sampling/createMessage"
	methodRoots  = "roots/list"
)

func readCapabilities(declared jsontext.Value) (c capabilities) {
	set := func(flag capabilities, v jsontext.Value) {
		if v.Kind() == '{' {
			c |= flag
		}
	}
	for _, m := range rawjson.Split(declared) {
		options := rawjson.Split(m.Value)
		switch m.Name {
		case "elicitation":
			set(elicitForm, options.Get("form"))
			if set(elicitURL, options.Get("url")); !c.has(elicitURL) {
				set(elicitForm, m.Value) // to name no mode is to offer forms
			}
		case "sampling":
			set(sampling, m.Value)
			set(samplingTools, options.Get("tools"))
			set(samplingContext, options.Get("context"))
		case "roots":
			set(roots, m.Value)
		}
	}
	return c
}

func (c capabilities) has(flag capabilities) bool { return c&flag != 0 }

// encode returns the capabilities as a client declares them, or nil for none.
func (c capabilities) encode() jsontext.Value {
	if c == 0 {
		return nil
	}
	with := func(o rawjson.Object, flag capabilities, name string, options rawjson.Object) rawjson.Object {
		if c.has(flag) {
			return o.With(name, options.Encode())
		}
		return o
	}
	declared := with(nil, elicitForm|elicitURL, "elicitation", with(with(nil, elicitForm, "form", nil), elicitURL, "url", nil))
	declared = with(declared, sampling, "sampling", with(with(nil, samplingTools, "tools", nil), samplingContext, "context", nil))
	return with(declared, roots, "roots", nil).Encode()
}

// answers reports whether the client has declared all that a question needs.
func (c capabilities) answers(method string, params rawjson.Object) bool {
	switch {
	case method == methodElicit && params.Text("mode") == "url":
		return c.has(elicitURL)
	case method == methodElicit:
		return c.has(elicitForm)
	case method == methodSample && !rawjson.Absent(params.Get("tools")):
		return c.has(samplingTools)
	case method == methodSample:
		return c.has(sampling)
	}
	return method == methodRoots && c.has(roots)
}
