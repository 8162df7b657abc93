package mcpwire

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func FuzzNameHeader(f *testing.F) {
	for _, name := range []string{"get", "", " padded", "é", "a\r\nb", "a\tb", "=?base64?YQ==?="} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		params, h := rawjson.Object{{Name: "uri", Value: rawjson.Quote(name)}}, http.Header{}
		SetHeaders(h, "resources/read", params)
		if err := CheckHeaders(h, Modern, "resources/read", params); err != nil || !httpguts.ValidHeaderFieldValue(h.Get(HeaderName)) {
			t.Errorf("%q was sent as %q: %v", name, h.Get(HeaderName), err)
		}
	})
}

func TestHeadersMustMatchTheBody(t *testing.T) {
	params := rawjson.Object{{Name: "name", Value: rawjson.Quote("get")}}
	for _, name := range []string{HeaderProtocolVersion, HeaderMethod, HeaderName} {
		h := http.Header{}
		SetHeaders(h, "tools/call", params)
		right := h.Get(name)
		for _, values := range [][]string{nil, {"other"}, {right, right}, {"=?base64?!?="}} {
			h[name] = values
			if err := CheckHeaders(h, Modern, "tools/call", params); err == nil || err.Code != CodeHeaderMismatch || !strings.Contains(err.Message, name) {
				t.Errorf("%s: %q gave %v", name, values, err)
			}
		}
	}
}

const mirroredSchema = `{"properties":{
	"region":{"type":["string","null"],"x-mcp-header":"Region"},
	"x-mcp-header":{"type":"object","default":{"x-mcp-header":1},"properties":{
		"count":{"type":"integer","x-mcp-header":"count"},"dry":{"type":"boolean","x-mcp-header":"Dry"}}}}}`

func TestArgumentsAreMirrored(t *testing.T) {
	headers, err := ParseParamHeaders(jsontext.Value(mirroredSchema))
	if err != nil {
		t.Fatal(err)
	}
	for arguments, want := range map[string]string{
		`{"region":null}`: "map[]",
		`{"region":"eu ","x-mcp-header":{"count":4.2e1,"dry":false}}`: "map[Mcp-Param-Count:[42] Mcp-Param-Dry:[false] Mcp-Param-Region:[=?base64?ZXUg?=]]",
	} {
		h := http.Header{}
		headers.Set(h, jsontext.Value(arguments))
		if err := headers.Check(h, jsontext.Value(arguments)); fmt.Sprint(h) != want || err != nil {
			t.Errorf("%s gave %v, %v", arguments, h, err)
		}
	}
	for _, tc := range []struct {
		count, sent string
		ok          bool
	}{{"42", "42.0", true}, {"42", "=?base64?NDI=?=", true}, {"42", "43", false}, {"42", "0x2ap0", false}, {"null", "42", false}, {"9007199254740993", "9007199254740992", false}} {
		err := headers.Check(http.Header{"Mcp-Param-Count": {tc.sent}}, jsontext.Value(`{"x-mcp-header":{"count":`+tc.count+`}}`))
		if (err == nil) != tc.ok {
			t.Errorf("%s sent as %s gave %v", tc.count, tc.sent, err)
		}
	}
	if headers.Check(http.Header{}, jsontext.Value(`{"region":"eu"}`)) == nil {
		t.Error("a missing header passed")
	}
}

func TestInvalidAnnotations(t *testing.T) {
	const good = `{"type":"string","x-mcp-header":"A"}`
	for _, schema := range []string{
		good,
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":""}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`,
		`{"properties":{"a":` + good + `,"b":{"type":"string","x-mcp-header":"a"}}}`,
		`{"properties":{"a":{"items":` + good + `}}}`,
		`{"anyOf":[{"properties":{"a":` + good + `}}]}`,
		`{"$defs":{"a":` + good + `}}`,
	} {
		if _, err := ParseParamHeaders(jsontext.Value(schema)); err == nil {
			t.Errorf("%s passed", schema)
		}
	}
}

func FuzzParamHeaders(f *testing.F) {
	f.Add([]byte(mirroredSchema), []byte(`{"region":"\n"}`))
	f.Fuzz(func(t *testing.T, schema, arguments []byte) {
		headers, _ := ParseParamHeaders(schema)
		h := http.Header{}
		headers.Set(h, arguments)
		for name := range h {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(h.Get(name)) {
				t.Errorf("invalid header in %q", h)
			}
		}
	})
}
