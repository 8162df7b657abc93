package upstream

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const roleVariable = "UPSTREAM_TEST_ROLE"

// childPlaying returns an endpoint that runs this test binary as a server.
func childPlaying(role string, args ...string) Endpoint {
	self, _ := os.Executable()
	return Endpoint{Label: "child", Command: self, Args: args, Env: map[string]string{roleVariable: role, "GORACE": "atexit_sleep_ms=0"}}
}

func playChild(role string) {
	switch role {
	case "sdk":
		sdkServer().Run(context.Background(), &mcp.StdioTransport{})
	case "stubborn": // ignores all but KILL, and holds a connection for as long as it lives
		signal.Ignore(syscall.SIGTERM)
		if conn, err := net.Dial("tcp", os.Args[1]); err == nil {
			io.Copy(io.Discard, conn)
		}
	case "parent":
		descendant := exec.Command(os.Args[0], os.Args[1])
		descendant.Env = []string{roleVariable + "=stubborn"}
		descendant.Start()
		go scripted(role)
		playChild("stubborn")
	case "needs": // a file
		if _, err := os.Stat(os.Args[1]); err != nil {
			fmt.Fprintf(os.Stderr, "starting\nError: key %s was refused\n    at main\nRuntime v1\n", os.Getenv("KEY"))
			os.Exit(3)
		}
		fallthrough
	default:
		scripted(role)
	}
}

// scripted is a legacy server with the manners that its role names.
func scripted(role string) {
	var held []mcpwire.Message // calls awaiting the client's answer
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if role == "noisy" {
			fmt.Printf("Loading index... %s\n\n{\"level\":\"info\",\"msg\":\"ready\"}\n[1,2]\n", os.Getenv("KEY"))
			fmt.Fprintln(os.Stderr, strings.Repeat("chatter ", 20_000))
		}
		m, _ := mcpwire.Parse(lines.Bytes())
		answer := func(result string) { mcpwire.WriteLine(os.Stdout, mcpwire.Message{ID: m.ID, Result: []byte(result)}) }
		params := object(string(m.Params))
		switch m.Method + params.Text("name") {
		case "server/discover":
			if role == "dies" {
				os.Exit(1)
			} else if role != "deaf" {
				mcpwire.WriteLine(os.Stdout, mcpwire.Message{ID: m.ID, Error: mcpwire.Errorf(mcpwire.CodeMethodNotFound, "no")})
			}
		case "initialize":
			answer(`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}}}`)
		case "tools/list":
			answer(`{"tools":[{"name":"pid"}]}`)
		case "tools/callpid":
			answer(fmt.Sprintf(`{"pid":%d}`, os.Getpid()))
		case "tools/callenv":
			dir, _ := os.Getwd()
			answer(string(rawjson.Of(map[string]any{"env": os.Environ(), "dir": dir})))
		case "tools/callcrash":
			os.Exit(7)
		case "tools/callhuge":
			fmt.Printf(`{"result":{"text":%q},"jsonrpc":"2.0","id":%s}`+"\n", strings.Repeat("x", 1<<20), m.ID)
		case "tools/callnan":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":{"mean":NaN}}`+"\n", m.ID)
		case "tools/callstall":
			answer("{}")
			time.Sleep(time.Hour)
		case "tools/callhold":
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":0}}`+"\n", m.ID)
		case "tools/callask":
			held = append(held, m)
			fmt.Printf(`{"jsonrpc":"2.0","id":"q","method":%s,"params":{}}`+"\n", params.Object("arguments").Get("method"))
		case "":
			m, held = held[0], held[1:]
			answer(`{"heard":` + lines.Text() + `}`)
		}
	}
}
