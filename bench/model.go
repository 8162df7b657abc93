package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// A model with no tools answers with this many words, one to an event.
const chatWords = 200

// tokenPattern matches what makes each request unique.
var tokenPattern = regexp.MustCompile(`tok-\d+-\d+`)

type chatRequest struct {
	Stream bool `json:"stream"`
	Tools  []struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tools"`
	Messages []struct {
		Role    string         `json:"role"`
		Content jsontext.Value `json:"content"`
	} `json:"messages"`
}

// complete is an instant Chat Completions model. It has the tool echo send the
// prompt's token back, and answers with what it finds in the tool's output, so a
// right answer proves that the whole loop ran.
func complete(w http.ResponseWriter, r *http.Request) {
	var req chatRequest
	if json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxMessage), &req) != nil || len(req.Messages) == 0 {
		http.Error(w, `{"error":{"message":"not a chat request"}}`, http.StatusBadRequest)
		return
	}
	message, finish := req.reply()
	id := "chatcmpl-" + rand.Text()
	frame := func(kind, member string, message object, finish any) []byte {
		frame := object{"id": id, "object": kind, "created": 1, "model": "bench",
			"choices": []object{{"index": 0, member: message, "finish_reason": finish}}}
		if finish != nil {
			frame["usage"] = object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
		}
		return rawjson.Of(frame)
	}
	if !req.Stream {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(frame("chat.completion", "message", message, finish)) // the client verifies the reply
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(delta object, finish any) {
		fmt.Fprintf(w, "data: %s\n\n", frame("chat.completion.chunk", "delta", delta, finish))
	}
	if text, ok := message["content"].(string); ok {
		for word := range strings.SplitAfterSeq(text, " ") {
			send(object{"role": "assistant", "content": word}, nil)
			if len(req.Tools) == 0 {
				_ = http.NewResponseController(w).Flush()
			}
		}
	} else {
		send(message, nil)
	}
	send(object{}, finish)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (r *chatRequest) reply() (message object, finish string) {
	newest := r.Messages[len(r.Messages)-1]
	token := string(tokenPattern.Find(newest.Content))
	if newest.Role == "tool" {
		return object{"role": "assistant", "content": "result:" + token}, "stop"
	}
	for _, tool := range r.Tools {
		if name := tool.Function.Name; strings.HasSuffix(name, "echo") {
			return object{"role": "assistant", "content": nil, "tool_calls": []object{{
				"index": 0, "id": "call_" + rand.Text(), "type": "function",
				"function": object{"name": name, "arguments": `{"text":"` + token + `"}`},
			}}}, "tool_calls"
		}
	}
	return object{"role": "assistant", "content": chatAnswer(token)}, "stop"
}

func chatAnswer(token string) string { return strings.Repeat("word ", chatWords-1) + token }
