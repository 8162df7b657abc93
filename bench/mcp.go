package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const legacyRevision = "2025-06-18"

// mcpClient has one session, and one request in flight.
type mcpClient struct {
	*subject
	modern bool
	header http.Header
	reply  bytes.Buffer
}

// lastID is shared, so that a reply that went to the wrong client is noticed.
var lastID atomic.Int64

func connect(s *subject, modern bool) (*mcpClient, error) {
	c := &mcpClient{subject: s, modern: modern, header: jsonHeader()}
	if modern {
		return c, nil
	}
	hello := object{"protocolVersion": legacyRevision, "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"}}
	result, err := c.ask("initialize", rawjson.Split(rawjson.Of(hello)))
	if err != nil {
		return nil, err
	}
	c.header.Set(mcpwire.HeaderProtocolVersion, result.Text("protocolVersion"))
	return c, c.send(mcpwire.Message{Method: "notifications/initialized"})
}

func jsonHeader() http.Header {
	return http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
}

// ask returns a request's result, which is valid until the next.
func (c *mcpClient) ask(method string, params rawjson.Object) (rawjson.Object, error) {
	if c.modern {
		mcpwire.SetHeaders(c.header, method, params)
		params = params.With("_meta", rawjson.Of(object{mcpwire.MetaProtocolVersion: mcpwire.Modern, mcpwire.MetaClientCapabilities: object{}}))
	}
	id := strconv.AppendInt(nil, lastID.Add(1), 10)
	if err := c.send(mcpwire.Message{ID: id, Method: method, Params: params.Encode()}); err != nil {
		return nil, err
	}
	for line := range bytes.Lines(c.reply.Bytes()) {
		if m, err := mcpwire.Parse(bytes.TrimPrefix(line, []byte("data:"))); err == nil && bytes.Equal(m.ID, id) && m.Result != nil {
			return rawjson.Split(m.Result), nil
		}
	}
	return nil, c.wrong()
}

func (c *mcpClient) wrong() error { return fmt.Errorf("wrong reply: %.300q", c.reply.Bytes()) }

// send leaves what came back in c.reply.
func (c *mcpClient) send(m mcpwire.Message) error {
	c.reply.Reset()
	if c.pipe != nil {
		_ = mcpwire.WriteLine(c.pipe, m) // Flush repeats its error
		if err := c.pipe.Flush(); err != nil || !m.IsRequest() {
			return err
		}
		line, err := c.pipe.ReadBytes('\n')
		c.reply.Write(line)
		return err
	}
	resp, err := c.post(c.http, c.mcp, c.header, bytes.NewReader(m.Encode()))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if id := resp.Header.Get(mcpwire.HeaderSessionID); id != "" {
		c.header.Set(mcpwire.HeaderSessionID, id)
	}
	_, err = c.reply.ReadFrom(resp.Body)
	return err
}

func (c *mcpClient) call(tool string, arguments jsontext.Value) (rawjson.Object, error) {
	return c.ask("tools/call", rawjson.Object{{Name: "name", Value: rawjson.Quote(tool)}, {Name: "arguments", Value: arguments}})
}

// toolNames returns those that the subject lists.
func (c *mcpClient) toolNames() (names []string, err error) {
	result, err := c.ask("tools/list", nil)
	for _, tool := range rawjson.Elements(result.Get("tools")) {
		names = append(names, rawjson.Split(tool).Text("name"))
	}
	return names, err
}

// spell returns the subject's name for a tool, since gateways add prefixes. It
// asks once for all the subject's clients.
func (c *mcpClient) spell(tool string) (string, error) {
	c.listed.Do(func() { c.tools, c.listErr = c.toolNames() })
	if i := slices.IndexFunc(c.tools, func(name string) bool { return strings.HasSuffix(name, tool) }); i >= 0 {
		return c.tools[i], nil
	}
	return "", fmt.Errorf("it does not list the tool %s: %w", tool, c.listErr)
}

// calling returns a job that calls one tool.
func calling(tool string, modern bool, arguments func(token string) jsontext.Value, right func(token string, result rawjson.Object) bool) job {
	return func(s *subject) (request, error) {
		c, err := connect(s, modern)
		if err != nil {
			return nil, err
		}
		name, err := c.spell(tool)
		return func(token string) (_ time.Time, err error) {
			result, err := c.call(name, arguments(token))
			if err == nil && !right(token, result) {
				err = c.wrong()
			}
			return time.Time{}, err
		}, err
	}
}

// echo has a token sent back, with padding bytes of further arguments.
func echo(modern bool, padding int) job {
	return calling("echo", modern, func(token string) jsontext.Value { return echoArguments(token, padding) }, echoes)
}

func echoArguments(token string, padding int) jsontext.Value {
	if padding > 0 {
		return rawjson.Of(object{"text": token, "cursor": strings.Repeat("a \"word\"\n", padding/12)})
	}
	return jsontext.Value(`{"text":"` + token + `"}`)
}

func echoes(token string, result rawjson.Object) bool {
	content := rawjson.Elements(result.Get("content"))
	return len(content) == 1 && rawjson.Split(content[0]).Text("text") == token
}

// fetch asks for a large result.
func fetch(shape string, size int) job {
	wanted := blob{shape, size}
	expected := sync.OnceValue(func() rawjson.Object { return rawjson.Split(rawjson.Of(wanted.result())) })
	return calling("blob", false, func(string) jsontext.Value { return rawjson.Of(wanted) }, func(_ string, result rawjson.Object) bool {
		return !slices.ContainsFunc(expected(), func(m rawjson.Member) bool { return !covers(result.Get(m.Name), m.Value) })
	})
}

// covers reports whether got is want, or for a peer that encodes it anew, has its text.
func covers(got, want jsontext.Value) bool {
	type content []struct {
		Text string `json:"text"`
	}
	var a, b content
	return bytes.Equal(got, want) || json.Unmarshal(got, &a) == nil && json.Unmarshal(want, &b) == nil && reflect.DeepEqual(a, b)
}

// list expects this many tools.
func list(tools int) job {
	return func(s *subject) (request, error) {
		c, err := connect(s, false)
		return func(string) (_ time.Time, err error) {
			names, err := c.toolNames()
			if err == nil && len(names) != tools {
				err = fmt.Errorf("it lists %d tools, not %d", len(names), tools)
			}
			return time.Time{}, err
		}, err
	}
}

// echoInProcess is echo through the library.
func echoInProcess(s *subject) (request, error) {
	view, err := s.library.View(context.Background(), tamis.MCP{Label: "crm"})
	return func(token string) (_ time.Time, err error) {
		result, err := view.Call(context.Background(), "crm__echo", []byte(echoArguments(token, 0)))
		if err == nil && result.Text != token {
			err = fmt.Errorf("wrong result: %.300q", result.Text)
		}
		return time.Time{}, err
	}, err
}
