package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis"
)

// subject is a gateway that is being measured.
type subject struct {
	name    string
	process process
	started time.Time // just before exec
	close   func()

	origin, mcp, responses string // URLs
	serverURL, key         string // for a peer that needs them
	http, grpc             *http.Client

	pipe    *bufio.ReadWriter // instead, for tamis stdio
	library *tamis.Gateway    // instead, for the library

	listed  sync.Once
	tools   []string
	listErr error
}

func newSubject(name string) *subject {
	cleartext := pooledTransport()
	cleartext.Protocols = new(http.Protocols)
	cleartext.Protocols.SetUnencryptedHTTP2(true)
	client := func(t *http.Transport) *http.Client {
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		return &http.Client{Transport: t, Timeout: 2 * time.Minute, CheckRedirect: stay}
	}
	s := &subject{name: name, http: client(pooledTransport()), grpc: client(cleartext)}
	s.close = s.hangUp
	return s
}

func (s *subject) hangUp() {
	s.http.CloseIdleConnections()
	s.grpc.CloseIdleConnections()
}

func parsePeer(flag string) (*subject, error) {
	s, pid := newSubject("peer"), ""
	fields := map[string]*string{"name": &s.name, "pid": &pid, "mcp": &s.mcp, "responses": &s.responses, "server_url": &s.serverURL, "key": &s.key}
	for setting := range strings.SplitSeq(flag, ",") {
		name, value, _ := strings.Cut(setting, "=")
		if fields[name] == nil {
			return nil, fmt.Errorf("unknown setting %q", name)
		}
		*fields[name] = value
	}
	id, _ := strconv.Atoi(pid)
	if s.process = process(id); !s.process.exists() || s.mcp == "" {
		return nil, errors.New("it needs an mcp URL and the pid of a running process")
	}
	return s, cmp.Or(checkLoopback(s.mcp), checkLoopback(cmp.Or(s.responses, s.mcp)))
}

// startRelay starts the baseline, in front of the same upstream.
func (l *lab) startRelay(workload) (*subject, error) {
	s, err := listen("relay", func(address string) *exec.Cmd {
		return exec.CommandContext(l.ctx, l.relay(), port(address), port(l.upstream))
	})
	if err == nil {
		s.mcp = s.origin + "/mcp"
	}
	return s, err
}

func port(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

// startTamis starts it afresh, with an empty state folder.
func (l *lab) startTamis(w workload) (s *subject, err error) {
	dir, err := l.folder(cmp.Or(w.servers, crm(overHTTP, "")))
	if err != nil {
		return nil, err
	}
	switch w.door {
	case stdioDoor:
		s, err = converse(l.command(dir, "stdio", "--server", "crm"))
	case libraryDoor:
		s, err = embed(dir)
	default:
		s, err = listen("Tamis", func(address string) *exec.Cmd { return l.command(dir, "serve", "--listen", address) })
	}
	if err != nil {
		return nil, err
	}
	s.mcp, s.responses = s.origin+cmp.Or(w.door, "/mcp/crm"), s.origin+"/v1/responses"
	end := s.close
	s.close = func() {
		end()
		_ = os.RemoveAll(dir) // so does the lab
	}
	return s, nil
}

// listen starts a server on a free port, and waits until it accepts connections.
func listen(name string, command func(address string) *exec.Cmd) (*subject, error) {
	free, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	free.Close()
	cmd, log := command(address), new(strings.Builder)
	cmd.Stderr = log
	s, err := launch(name, cmd)
	if err != nil {
		return nil, err
	}
	for s.origin = "http://" + address; time.Since(s.started) < 10*time.Second; time.Sleep(200 * time.Microsecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return s, conn.Close()
		}
	}
	s.close()
	return nil, fmt.Errorf("it does not listen: %s", log)
}

// converse starts a server that speaks on its standard streams.
func converse(cmd *exec.Cmd) (*subject, error) {
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := cmp.Or(errIn, errOut); err != nil {
		return nil, err
	}
	s, err := launch("Tamis", cmd)
	if err == nil {
		s.pipe = bufio.NewReadWriter(bufio.NewReader(out), bufio.NewWriter(in))
	}
	return s, err
}

func launch(name string, cmd *exec.Cmd) (*subject, error) {
	s := newSubject(name)
	s.started = time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.process = process(cmd.Process.Pid)
	s.close = func() {
		s.hangUp()
		stop(cmd)
	}
	return s, nil
}

// embed opens the library in this process, whose CPU time then includes the client's.
func embed(dir string) (*subject, error) {
	gw, err := tamis.Open(tamis.Options{ConfigFile: filepath.Join(dir, "tamis.yaml"), StateDir: dir})
	if err != nil {
		return nil, err
	}
	return &subject{name: "Tamis", process: process(os.Getpid()), library: gw, close: func() { _ = gw.Close() }}, nil
}

// post returns a successful response, whose body the caller closes.
func (s *subject) post(client *http.Client, url string, header http.Header, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequest(http.MethodPost, url, body)
	if err != nil {
		return nil, err
	}
	if req.Header = header.Clone(); s.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	resp, err := client.Do(req)
	if err == nil && resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
		return nil, fmt.Errorf("%s: %s", resp.Status, reason)
	}
	return resp, err
}
