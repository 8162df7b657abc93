package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// conversation is a Responses request, less its last message.
type conversation struct {
	stream  bool
	servers int    // how many it names; with none the model just talks
	allowed string // the request's own allowed_tools, if any
	turns   int    // earlier ones, sent as input
	stored  int    // earlier ones, named by previous_response_id
}

func (c conversation) job(s *subject) (request, error) {
	base := rawjson.Object{{Name: "model", Value: rawjson.Quote("bench")}, {Name: "stream", Value: rawjson.Of(c.stream)}}
	if c.servers > 0 {
		base = base.With("tools", c.tools(s))
	}
	for i := range c.stored {
		response, _, err := c.respond(s, base, nil, fmt.Sprint("tok-0-", i))
		if err != nil {
			return nil, err
		}
		base = base.With("previous_response_id", response.Get("id"))
	}
	prose := strings.Repeat("Où en est le dossier « Acme » ?\n", 10)
	history := slices.Repeat([]jsontext.Value{
		rawjson.Of(object{"role": "user", "content": []object{{"type": "input_text", "text": prose}}}),
		rawjson.Of(object{"role": "assistant", "content": []object{{"type": "output_text", "text": prose}}}),
	}, c.turns)
	return func(token string) (time.Time, error) {
		_, firstWord, err := c.respond(s, base, history, token)
		return firstWord, err
	}, nil
}

func (c conversation) tools(s *subject) jsontext.Value {
	tools := make([]object, c.servers)
	for i := range tools {
		tools[i] = object{"type": "mcp", "server_label": label(i), "require_approval": "never"}
		if s.serverURL != "" {
			tools[i]["server_url"] = s.serverURL
		}
		if c.allowed != "" {
			tools[i]["allowed_tools"] = jsontext.Value(c.allowed)
		}
	}
	return rawjson.Of(tools)
}

// respond returns a response that ends with the right answer.
func (c conversation) respond(s *subject, base rawjson.Object, history []jsontext.Value, token string) (response rawjson.Object, firstWord time.Time, err error) {
	input := rawjson.Quote("Echo " + token)
	if len(history) > 0 {
		input = rawjson.Array(append(slices.Clip(history), rawjson.Of(object{"role": "user", "content": input})))
	}
	resp, err := s.post(s.http, s.responses, jsonHeader(), bytes.NewReader(base.With("input", input).Encode()))
	if err != nil {
		return nil, firstWord, err
	}
	defer resp.Body.Close()
	var last []byte
	if c.stream {
		last, firstWord, err = readEvents(resp.Body)
	} else {
		last, err = io.ReadAll(resp.Body)
	}
	if err != nil {
		return nil, firstWord, err
	}
	answer := "result:" + token
	if c.servers == 0 {
		answer = chatAnswer(token)
	}
	if response, _ = rawjson.ParseObject(last); !bytes.Contains(response.Get("output"), rawjson.Quote(answer)) {
		err = fmt.Errorf("wrong response: %.300q", last)
	}
	return response, firstWord, err
}

// readEvents returns the response that completes a stream.
func readEvents(body io.Reader) (response []byte, firstWord time.Time, err error) {
	lines := bufio.NewScanner(body)
	for lines.Buffer(nil, maxMessage); lines.Scan(); {
		switch event := rawjson.Split(bytes.TrimPrefix(lines.Bytes(), []byte("data:"))); event.Text("type") {
		case "response.output_text.delta":
			if firstWord.IsZero() {
				firstWord = time.Now()
			}
		case "response.completed":
			response = bytes.Clone(event.Get("response"))
		}
	}
	return response, firstWord, lines.Err()
}

// overGRPC is the same loop as a conversation with one server, through a method of xai_api.Chat.
func overGRPC(method string) job {
	header := http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	return func(s *subject) (request, error) {
		return func(token string) (_ time.Time, err error) {
			message, err := proto.Marshal(&xaipb.Request{
				Model:    "bench",
				Messages: []*xaipb.Message{{Role: xaipb.Role_ROLE_USER, Content: []*xaipb.Content{{Kind: &xaipb.Content_Text{Text: "Echo " + token}}}}},
				Tools:    []*xaipb.Tool{{Kind: &xaipb.Tool_Mcp{Mcp: &xaipb.MCP{ServerLabel: label(0)}}}},
			})
			if err != nil {
				return time.Time{}, err
			}
			frame := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
			resp, err := s.post(s.grpc, s.origin+"/xai_api.Chat/"+method, header, bytes.NewReader(frame))
			if err != nil {
				return time.Time{}, err
			}
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			if err == nil && (resp.Trailer.Get("Grpc-Status") != "0" || !bytes.Contains(body, []byte("result:"+token))) {
				err = fmt.Errorf("wrong completion: %v %.300q", resp.Trailer, body)
			}
			return time.Time{}, err
		}, nil
	}
}
