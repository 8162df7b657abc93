package mcpwire

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func TestParseStrictRefuses(t *testing.T) {
	const start = `{"jsonrpc":"2.0","id":7,`
	for _, tc := range []struct {
		data, id string
		code     int
	}{
		{``, "", CodeParse},
		{start, "", CodeParse},
		{start + `"method":"a"} {}`, "", CodeParse},
		{`[` + start + `"method":"a"}]`, "", CodeInvalidRequest},
		{start + `"method":"a","method":"b"}`, "7", CodeInvalidRequest},
		{start + `"method":"a","params":{"name":"x","n\u0061me":"y"}}`, "7", CodeInvalidRequest},
		{start + `"method":"a","params":{"name":"\ud83d"}}`, "7", CodeInvalidRequest},
		{start + `"method":"a","params":[]}`, "7", CodeInvalidRequest},
		{start + `"method":"a","result":{}}`, "7", CodeInvalidRequest},
		{start + `"method":5}`, "7", CodeInvalidRequest},
		{start + `"Method":"a"}`, "7", CodeInvalidRequest},
		{start + `"method":"a","params":{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}}`, "", CodeInvalidRequest},
		{`{"id":7,"method":"a"}`, "7", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":null,"method":"a"}`, "", CodeInvalidRequest},
		{`{"jsonrpc":"2.0","id":{},"method":"a"}`, "", CodeInvalidRequest},
	} {
		if m, err := ParseStrict([]byte(tc.data)); err == nil || err.Code != tc.code || string(m.ID) != tc.id {
			t.Errorf("%.80s: got id %s and %v, want id %s and code %d", tc.data, m.ID, err, tc.id, tc.code)
		}
	}
}

func TestMessagesSurviveARoundTrip(t *testing.T) {
	for _, data := range []string{
		`{"jsonrpc":"2.0","id":7310582946120937473,"method":"tools/call","params":{"z":1.0,"a":1e400}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":"a","result":{"text":"cut \ud83d","text":2}}`,
		`{"jsonrpc":"2.0","id":1,"result":{"text":"` + strings.Repeat("x", 100<<10) + `"}}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no","data":[7310582946120937473]}}`,
	} {
		m, err := Parse([]byte(data))
		var line, event bytes.Buffer
		WriteLine(&line, m)
		WriteEvent(&event, m)
		if err != nil || string(m.Encode()) != data || line.String() != data+"\n" || event.String() != "event: message\ndata: "+data+"\n\n" {
			t.Errorf("%.100s became %.100s, %v", data, line.String(), err)
		}
	}
}

func TestParseDoesNotCopyAResult(t *testing.T) {
	data := []byte(`{"jsonrpc":"2.0","id":1,"error":null,"result":{}}`)
	if m, err := Parse(data); err != nil || &m.Result[0] != &data[len(data)-3] {
		t.Errorf("got %+v, %v", m, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"a\",\"params\":{\r\n\"a\":[1]}}"))
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"error\":{\"code\":1,\"data\":[\n]}}"))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"error":"text"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		if strict, refusal := ParseStrict(data); refusal == nil && (err != nil || !bytes.Equal(strict.Encode(), m.Encode())) {
			t.Fatalf("the two parsers disagree on %q", data)
		}
		if err != nil {
			return
		}
		line := m.Encode()
		again, err := Parse(line)
		if err != nil || bytes.ContainsAny(line, "\r\n") || !jsontext.Value(line).IsValid(rawjson.Lenient) || again.Method != m.Method {
			t.Fatalf("%q became %q, %v", data, line, err)
		}
	})
}
