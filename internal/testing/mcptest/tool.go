package mcptest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Tool is a tool of a [Server]. Give it a Name, or else a whole Definition.
type Tool struct {
	Name        string
	Description string
	Schema      string // the input schema; by default any object
	Definition  string // published exactly as written, in place of the three above

	Result  string  // returned exactly as written; by default the text "NAME ok"
	Handler Handler // in place of Result
}

// Tools returns plain tools with these names.
func Tools(names ...string) []Tool {
	tools := make([]Tool, len(names))
	for i, name := range names {
		tools[i].Name = name
	}
	return tools
}

// Text returns a result that holds one block of text.
func Text(text string) string {
	return fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(text))
}

func (t Tool) name() string {
	if t.Definition == "" {
		return t.Name
	}
	return object(t.Definition).Text("name")
}

func (t Tool) definition() jsontext.Value {
	if t.Definition != "" {
		return jsontext.Value(t.Definition)
	}
	definition := rawjson.Object{{Name: "name", Value: rawjson.Quote(t.Name)}}
	if t.Description != "" {
		definition = definition.With("description", rawjson.Quote(t.Description))
	}
	return definition.With("inputSchema", jsontext.Value(cmp.Or(t.Schema, `{"type":"object"}`))).Encode()
}

func object(text string) rawjson.Object {
	members, _ := rawjson.ParseObject([]byte(text), rawjson.Lenient)
	return members
}

// Handler returns the result of a request. A [*mcpwire.Error] is sent as it is,
// and any other error as an internal one.
type Handler func(*Call) (result string, err error)

// Drop is a [Handler] that closes the connection without answering.
func Drop(*Call) (string, error) { return "", errDrop }

// Hang is a [Handler] that waits until the client hangs up.
func Hang(c *Call) (string, error) {
	<-c.Context.Done()
	return "", errDrop
}

// Status returns a [Handler] that answers with a bare HTTP status.
func Status(status int) Handler {
	return func(*Call) (string, error) { return "", statusError(status) }
}

var errDrop = errors.New("drop the connection")

type statusError int

func (s statusError) Error() string { return fmt.Sprint("HTTP ", int(s)) }

// Call is a request being served. Sending anything turns its answer into a stream.
type Call struct {
	Request
	Context context.Context // ends when the client hangs up

	server *Server
	stream *stream
}

// Notify sends a notification on the call's own stream.
func (c *Call) Notify(method, params string) { c.stream.notify(method, params) }

// Progress reports progress, if the client asked for it.
func (c *Call) Progress(done, total int) {
	if token := object(c.Params).Object("_meta").Get(mcpwire.MetaProgressToken); token != nil {
		c.Notify("notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d,"total":%d}`, token, done, total))
	}
}

// Ask sends the client a request, as legacy servers may, and waits for its answer.
func (c *Call) Ask(method, params string) (result string, err error) {
	id, answered := rawjson.Quote(rand.Text()), make(chan mcpwire.Message, 1)
	c.server.mu.Lock()
	c.server.asks[string(id)] = answered
	c.server.mu.Unlock()
	c.stream.send(mcpwire.Message{ID: id, Method: method, Params: jsontext.Value(params)})
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return "", answer.Error
		}
		return string(answer.Result), nil
	case <-c.Context.Done():
		return "", c.Context.Err()
	}
}
