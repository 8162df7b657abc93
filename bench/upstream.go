package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	defaultTools = 1000
	maxMessage   = 64 << 20
)

// upstream is an MCP server that does as little as it can. Its URL's query may
// set the number of tools, and ask for event streams or the modern era.
type upstream struct {
	requests atomic.Int64
	results  sync.Map // the large ones, encoded
}

func (u *upstream) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /requests", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, u.requests.Load()) })
	mux.HandleFunc("DELETE /mcp", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /mcp", u.post)
	return mux
}

func (u *upstream) post(w http.ResponseWriter, r *http.Request) {
	u.requests.Add(1)
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxMessage)) // half a message does not parse
	m, err := mcpwire.Parse(body)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	case !m.IsRequest():
		w.WriteHeader(http.StatusAccepted)
		return
	case m.Method == "initialize":
		w.Header().Set(mcpwire.HeaderSessionID, fmt.Sprint("session-", u.requests.Load()))
	}
	query := r.URL.Query()
	tools, _ := strconv.Atoi(query.Get("tools"))
	answer := u.answer(m, cmp.Or(tools, defaultTools), query.Has("modern"))
	// The client verifies every reply, so a failed write is reported there.
	if query.Has("events") {
		mcpwire.SetEventHeaders(w.Header())
		_ = mcpwire.WriteEvent(w, answer)
		_ = http.NewResponseController(w).Flush() // the stream's end comes after the answer
		return
	}
	encoded := answer.Encode()
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	_, _ = w.Write(encoded)
}

func (u *upstream) serveLines(in io.Reader, out io.Writer) error {
	for line, err := range mcpwire.ReadLines(in, maxMessage) {
		var m mcpwire.Message
		if err == nil {
			m, err = mcpwire.Parse(line)
		}
		if err == nil && m.IsRequest() {
			err = mcpwire.WriteLine(out, u.answer(m, defaultTools, false))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *upstream) answer(m mcpwire.Message, tools int, modern bool) mcpwire.Message {
	params, answer := rawjson.Split(m.Params), mcpwire.Message{ID: m.ID}
	capabilities := object{"tools": object{}}
	var wanted blob
	switch {
	case m.Method == "initialize":
		answer.Result = rawjson.Of(object{
			"protocolVersion": legacyRevision, "capabilities": capabilities, "serverInfo": object{"name": "bench", "version": "1"},
		})
	case m.Method == "server/discover" && modern:
		answer.Result = rawjson.Of(object{"supportedVersions": []string{mcpwire.Modern}, "capabilities": capabilities})
	case m.Method == "ping":
	case m.Method == "tools/list":
		answer.Result = u.once(tools, func() []byte { return catalogue(tools) })
	case m.Method == "tools/call" && params.Text("name") == "echo":
		answer.Result = fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, params.Object("arguments").Get("text"))
	case m.Method == "tools/call" && json.Unmarshal(params.Get("arguments"), &wanted) == nil && wanted.Bytes > 0 && wanted.Bytes < maxMessage:
		answer.Result = u.once(wanted, func() []byte { return rawjson.Of(wanted.result()) })
	default:
		answer.Error = mcpwire.Errorf(mcpwire.CodeMethodNotFound, "method not found")
	}
	return answer
}

func (u *upstream) once(key any, encode func() []byte) []byte {
	result, ok := u.results.Load(key)
	if !ok {
		result, _ = u.results.LoadOrStore(key, encode())
	}
	return result.([]byte)
}
