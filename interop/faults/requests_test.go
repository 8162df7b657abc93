//go:build faults

package faults

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/socket"
)

// The default limits, and the memory in MiB that the process must stay under.
const (
	requestSize = 32 << 20
	resultSize  = 64 << 20

	capForOne   = 768  // one caller, server or model at a time
	capForCrowd = 3072 // hundreds at once
)

// quick is the most that a refusal may take. It allows for a loaded machine, and is below every timeout that could stand in for one.
const quick = 45 * time.Second

// refuses wants a quick answer that says all these things.
func refuses(t *testing.T, name string, send func() reply, says ...string) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		start := time.Now()
		r := send()
		contains(t, fmt.Sprint(r.status, " ", r.body), says...)
		if took := time.Since(start); took > quick {
			t.Errorf("it took %v", took)
		}
	})
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func filler(n int) string { return strings.Repeat("x", n) }

// list joins n texts made from a format and their number.
func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func serveCRM(t *testing.T, tools ...mcptest.Tool) (*gateway, *mcptest.Server) {
	crm := mcptest.New(t, mcptest.Options{Tools: append(mcptest.Tools("get"), tools...)})
	return serve(t, "%sservers: {crm: {server_url: %q}}", modelYAML(obedient(t).URL), crm.URL), crm
}

func (g *gateway) stillServes() {
	g.t.Helper()
	contains(g.t, g.call("crm__get", "{}").body, "get ok")
}

func TestRequestsPastEachLimit(t *testing.T) {
	g, crm := serveCRM(t)
	chat := g.dial(t)
	deep := strings.Repeat(`{"a":`, 129) + "1" + strings.Repeat("}", 129)
	entry := func(members string) func() reply {
		return func() reply { return g.respond(`"input":"Go.","tools":[%s]`, members).reply }
	}
	for _, path := range []string{"/v1/responses", "/mcp"} {
		refuses(t, "size on "+path, func() reply { return answer(g.connect(t, head+"Content-Length: %d\r\n\r\n", path, requestSize+1)) }, "413", "limits.request_size")
		refuses(t, "no end on "+path, func() reply { return g.upload(t, path, endless(filler(1<<16))) }, "413", "limits.request_size")
		refuses(t, "a million brackets on "+path, func() reply { return g.post(path, strings.Repeat("[", 1<<20)) }, "400")
		refuses(t, "headers on "+path, func() reply { return g.post(path, "{}", "X-Large", filler(1<<20+8192)) }, "431")
	}
	refuses(t, "depth of a request", func() reply { return g.respond(`"input":"Go.","metadata":%s`, deep).reply }, "400", "128")
	refuses(t, "depth of arguments", func() reply { return g.call("crm__get", deep) }, "128")
	refuses(t, "items", func() reply { return g.respond(`"input":[%s]`, list(100_001, `{"role":"user","content":"x"}`)).reply }, "400", "100000")
	refuses(t, "ten million items", func() reply { return g.respond(`"input":[%s{}]`, strings.Repeat("{},", 10e6)).reply }, "400", "2000000")
	refuses(t, "servers", entry(list(257, `{"type":"mcp","server_label":"s%d"}`)), "400", "256")
	refuses(t, "label", entry(`{"type":"mcp","server_label":"`+filler(129)+`"}`), "400", "128")
	refuses(t, "description", entry(`{"type":"mcp","server_label":"crm","server_description":"`+filler(32<<10+1)+`"}`), "400", "server_description")
	refuses(t, "allowed tools", entry(`{"type":"mcp","server_label":"crm","allowed_tools":[`+list(20_001, `"t%d"`)+`]}`), "400", "20000")

	refuses(t, "size on gRPC", func() reply { return chat(chatRequest(filler(requestSize))) }, "ResourceExhausted", "limits.request_size")
	refuses(t, "a compression bomb on gRPC", func() reply {
		return chat(chatRequest(filler(4*requestSize)), grpc.UseCompressor("gzip"))
	}, "ResourceExhausted", "limits.request_size")
	refuses(t, "tools on gRPC", func() reply { return chat(chatRequest("Go.", strings.Split(list(4097, "s%d"), ",")...)) }, "InvalidArgument", "4096")
	refuses(t, "ten million messages on gRPC", func() reply {
		req := &xaipb.Request{Model: "mock"}
		req.ProtoReflect().SetUnknown([]byte(strings.Repeat("\x0a\x00", 10e6))) // field 1, empty
		return chat(req)
	}, "InvalidArgument", "2000000")

	if calls := crm.Called(); len(calls) > 0 {
		t.Errorf("refused requests made calls: %v", calls)
	}
	refuses(t, "ten million arguments", func() reply { return g.call("crm__get", `{"a":[`+strings.Repeat("{},", 10e6)+`{}]}`) }, "values")
	g.stillServes()
	g.staysUnder(capForOne)
}

// connect writes the start of a request on a connection of its own.
func (g *gateway) connect(t *testing.T, format string, args ...any) net.Conn {
	conn, err := net.Dial("tcp", g.address())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(patience))
	fmt.Fprintf(conn, format, args...)
	return conn
}

const head = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"

// upload sends a body of no stated length. Unlike net/http's client, it reports an
// early answer even if the rest of the body can then not be written.
func (g *gateway) upload(t *testing.T, path string, body io.Reader) reply {
	conn := g.connect(t, head+"Transfer-Encoding: chunked\r\n\r\n", path)
	var writing sync.WaitGroup
	defer writing.Wait()
	defer conn.Close()
	writing.Go(func() {
		time.Sleep(200 * time.Millisecond) // a crowd's headers go first, since they have a deadline
		chunks := httputil.NewChunkedWriter(conn)
		io.Copy(chunks, body)
		chunks.Close()
		io.WriteString(conn, "\r\n")
	})
	return answer(conn)
}

func answer(conn net.Conn) reply { return read(http.ReadResponse(bufio.NewReader(conn), nil)) }

// crowd runs send n times at once, and wants each to be served or to say that it is refused.
func crowd(t *testing.T, n int, send func() reply, served, refused string) (passed int) {
	t.Helper()
	var sending sync.WaitGroup
	var count atomic.Int64
	var told atomic.Bool
	var complain sync.Once
	for range n {
		sending.Go(func() {
			if r := send(); served != "" && r.says(served) {
				count.Add(1)
			} else if r.says(refused) {
				told.Store(true)
			} else if r.status != 0 { // a reset may overtake the answer to a body that was not read
				complain.Do(func() { t.Errorf("neither served nor refused: %v", r) })
			}
		})
	}
	if sending.Wait(); !told.Load() {
		t.Errorf("none was refused with %q", refused)
	}
	return int(count.Load())
}

func TestHundredsOfTheLargestRequestsAtOnce(t *testing.T) {
	text := filler(requestSize - 1024)
	// As strings, they would be copied for each client.
	call, ask, request := []byte(toolCall("crm__get", withID(text))), []byte(`{"model":"mock","input":"`+text+`"}`), chatRequest(text)
	for name, test := range map[string]func(*testing.T, *gateway) int{
		"MCP": func(t *testing.T, g *gateway) int {
			return crowd(t, 300, func() reply { return g.upload(t, "/mcp", bytes.NewReader(call)) }, "get ok", "limits.in_flight_size")
		},
		"Responses": func(t *testing.T, g *gateway) int {
			return crowd(t, 300, func() reply { return g.upload(t, "/v1/responses", bytes.NewReader(ask)) }, "Hello", "limits.in_flight_size")
		},
		"compressed gRPC": func(t *testing.T, g *gateway) int {
			frame := compressedFrame(t, request)
			return crowd(t, 300, func() reply {
				r := g.post("/xai_api.Chat/GetCompletion", frame, "Content-Type", "application/grpc", "Grpc-Encoding", "gzip")
				return reply{body: fmt.Sprint(r.header)}
			}, "Grpc-Status:[0]", "limits.in_flight_size")
		},
	} {
		t.Run(name, func(t *testing.T) {
			crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
			model := socket.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				io.Copy(io.Discard, r.Body)
				io.WriteString(w, `{"choices":[{"message":{"role":"assistant","content":"Hello"},"finish_reason":"stop"}]}`)
			}))
			g := serve(t, "%sservers: {crm: {server_url: %q}}", modelYAML(model.Origin), crm.URL)
			passed := test(t, g)
			if t.Logf("%d were served", passed); passed == 0 {
				t.Fail()
			}
			g.stillServes()
			g.staysUnder(capForCrowd)
		})
	}
}

func compressedFrame(t *testing.T, req *xaipb.Request) string {
	message, err := proto.Marshal(req)
	must(t, err)
	packed := compress(bytes.NewReader(message))
	return string(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(packed)))) + string(packed)
}

func compress(r io.Reader) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	io.Copy(w, r)
	w.Close()
	return packed.Bytes()
}

func TestClientsThatStall(t *testing.T) {
	t.Parallel()
	var cancelled atomic.Bool
	g, _ := serveCRM(t, mcptest.Tool{Name: "chatter", Handler: func(c *mcptest.Call) (string, error) {
		defer cancelled.Store(true)
		for note := `{"progressToken":` + progressToken(c) + `,"progress":1,"message":"` + filler(1<<16) + `"}`; c.Context.Err() == nil; time.Sleep(time.Millisecond) {
			c.Notify("notifications/progress", note)
		}
		return mcptest.Drop(c)
	}})
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"crm__chatter","_meta":{"progressToken":1}}}`
	stalled := []net.Conn{g.connect(t, head+"Content-Length: %d\r\n\r\n%s", "/mcp", len(call), call)} // and never reads
	for range 1000 {
		stalled = append(stalled, g.connect(t, head+"Content-Length: %d\r\n\r\n{", "/mcp", requestSize))
	}
	g.stillServes()
	refuses(t, "headers that never end", func() reply {
		_, err := io.ReadAll(g.connect(t, head, "/mcp"))
		return reply{body: fmt.Sprint("closed: ", err)}
	}, "closed: <nil>")
	g.stillServes()

	for _, conn := range stalled {
		conn.Close()
	}
	eventually(t, "the work of those that left is cancelled", func() bool {
		return cancelled.Load() && metric(t, g.get("/metrics").body, "tamis_requests_in_flight") <= 1
	})
	contains(t, g.call("crm__get", withID(filler(requestSize/2))).body, "get ok")
	g.staysUnder(capForOne)
}

func progressToken(c *mcptest.Call) string {
	return string(rawjson.Split([]byte(c.Params)).Object("_meta").Get("progressToken"))
}

func TestConcurrencyPastEachLimit(t *testing.T) {
	g, crm := serveCRM(t, mcptest.Tool{Name: "hang", Handler: mcptest.Hang})
	call := toolCall("crm__hang", "{}")
	for range 1024 {
		g.connect(t, head+"Content-Length: %d\r\n\r\n%s", "/mcp", len(call), call)
	}
	eventually(t, "every call arrives", func() bool { return len(crm.Calls()) == 1024 })
	refuses(t, "calls on one server", func() reply { return g.call("crm__get", "{}") }, "limits.max_server_calls")

	// A scrape counts too, and may get the last request refused, so the rest are topped up.
	eventually(t, "every request arrives", func() bool {
		missing := 4096 + 1 - int(metric(t, g.get("/metrics").body, "tamis_requests_in_flight"))
		for range missing {
			g.connect(t, head+"Content-Length: 2\r\n\r\n{", "/mcp")
		}
		return missing <= 0
	})
	refuses(t, "requests", func() reply { return g.call("crm__get", "{}") }, "429", "limits.max_requests")
	g.staysUnder(capForOne)
}
