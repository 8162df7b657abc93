// Package mcpwire is the Model Context Protocol on the wire: JSON-RPC messages
// with raw payloads, their framing, the revisions and the HTTP headers. It
// serves clients and servers alike, and does no I/O beyond readers and writers.
package mcpwire

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Message is a JSON-RPC request, notification or response. Its values are valid
// JSON, and those of a parsed message alias the bytes that it was read from.
type Message struct {
	ID     jsontext.Value // nil in a notification
	Method string         // "" in a response
	Params jsontext.Value
	Result jsontext.Value
	Error  *Error

	// Members are those of Result, if [Parse] read it and it is an object.
	Members rawjson.Object
}

// IsRequest reports whether m expects a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m answers a request.
func (m Message) IsResponse() bool { return m.Method == "" }

// ParseStrict reads what a client sent. Whatever two parsers could read
// differently is refused: duplicate keys, invalid UTF-8, batches. With the
// error comes the message's ID, if it has a usable one.
func ParseStrict(data []byte) (Message, *Error) {
	if err := rawjson.CheckDepth(data); err != nil {
		return Message{}, Errorf(CodeInvalidRequest, "the message is %v", err)
	}
	members, err := rawjson.ParseObject(data)
	if err != nil {
		if jsontext.Value(data).Kind() == '[' {
			return Message{}, Errorf(CodeInvalidRequest, "batches are not supported; send one message at a time")
		}
		if members, lenientErr := rawjson.ParseObject(data, rawjson.Lenient); lenientErr == nil {
			return Message{ID: usableID(members)}, Errorf(CodeInvalidRequest, "ambiguous JSON: %v", err)
		}
		return Message{}, Errorf(CodeParse, "invalid JSON: %v", err)
	}
	m, err := fromMembers(members)
	switch {
	case err != nil:
	case !m.IsResponse() && m.ID == nil && members.Get("id") != nil:
		err = errors.New(`"id" must be a string or a number`)
	case m.Params != nil && m.Params.Kind() != '{':
		err = errors.New(`"params" must be an object`)
	case !m.IsResponse() && (members.Get("result") != nil || members.Get("error") != nil):
		err = errors.New(`a message with a "method" cannot have a "result" or an "error"`)
	}
	if err != nil {
		return Message{ID: usableID(members)}, Errorf(CodeInvalidRequest, "%v", err)
	}
	return m, nil
}

// Parse reads what a server sent, in one scan and without copying. It is
// lenient, so that a lone surrogate does not cost a caller its result.
func Parse(data []byte) (Message, error) {
	members, result := rawjson.SplitTwice(data, "result")
	if members == nil {
		return Message{}, errors.New("not a valid JSON object")
	}
	m, err := fromMembers(members)
	if m.Result != nil {
		m.Members = result
	}
	return m, err
}

func fromMembers(members rawjson.Object) (Message, error) {
	if version := members.Get("jsonrpc"); string(version) != `"2.0"` && rawjson.Unquote(version) != "2.0" {
		return Message{}, errors.New(`"jsonrpc" must be "2.0"`)
	}
	m := Message{ID: usableID(members), Method: members.Text("method")}
	switch failure := members.Get("error"); {
	case m.Method != "":
		if params := members.Get("params"); !rawjson.Absent(params) {
			m.Params = params
		}
	case !rawjson.Absent(failure):
		m.Error = new(Error)
		if json.Unmarshal(failure, m.Error, rawjson.Lenient) != nil {
			m.Error = Errorf(CodeInternal, "%s", failure)
		}
	case members.Get("result") != nil:
		m.Result = members.Get("result")
	default:
		return Message{}, errors.New(`a message needs a "method", a "result" or an "error"`)
	}
	return m, nil
}

func usableID(members rawjson.Object) jsontext.Value {
	if id := members.Get("id"); id.Kind() == '"' || id.Kind() == '0' {
		return id
	}
	return nil
}

// envelope is room for a message's member names and a line end.
const envelope = 64

// EncodeRequest is [Message.Encode] for a request whose params need not be copied twice.
func EncodeRequest(id jsontext.Value, method string, params rawjson.Object) []byte {
	head, _ := Message{ID: id, Method: method}.split(make([]byte, 0, envelope+len(id)+len(method)+params.Size()))
	return append(oneLine(params.Append(append(head, `,"params":`...))), '}')
}

// Encode returns m as JSON on one line.
func (m Message) Encode() []byte {
	head, payload := m.split(make([]byte, 0, envelope+len(m.ID)+len(m.Method)+len(m.Params)+len(m.Result)))
	return append(append(head, payload...), '}')
}

// WriteLine writes m and a line feed, which suits both stdio and a JSON body.
// A large message takes several writes, so writers that share w need a lock.
func WriteLine(w io.Writer, m Message) error { return m.write(w, "", "}\n") }

// write puts m between prefix and suffix, without copying a large payload.
func (m Message) write(w io.Writer, prefix, suffix string) error {
	const copyUpTo = 16 << 10
	size := len(m.Params) + len(m.Result)
	if size > copyUpTo {
		size = 0
	}
	head, payload := m.split(append(make([]byte, 0, 128+size), prefix...))
	if len(payload) <= copyUpTo {
		_, err := w.Write(append(append(head, payload...), suffix...))
		return err
	}
	for _, part := range [][]byte{head, payload, []byte(suffix)} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// split appends to head all that comes before m's payload, and returns both.
func (m Message) split(head []byte) (_, payload []byte) {
	head = append(head, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		head = append(append(head, `,"id":`...), m.ID...)
	} else if m.IsResponse() {
		head = append(head, `,"id":null`...)
	}
	switch {
	case m.Method != "":
		head = rawjson.AppendQuote(append(head, `,"method":`...), m.Method)
		if len(m.Params) == 0 {
			return head, nil
		}
		return append(head, `,"params":`...), oneLine(m.Params)
	case m.Error != nil:
		return append(head, `,"error":`...), rawjson.Of(m.Error)
	case len(m.Result) == 0:
		return append(head, `,"result":{}`...), nil
	default:
		return append(head, `,"result":`...), oneLine(m.Result)
	}
}

// oneLine drops line ends, which in valid JSON can only be whitespace.
func oneLine(v []byte) []byte {
	for _, end := range []byte{'\n', '\r'} {
		if bytes.IndexByte(v, end) >= 0 {
			v = bytes.ReplaceAll(v, []byte{end}, nil)
		}
	}
	return v
}
