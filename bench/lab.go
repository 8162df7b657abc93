package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// lab is what stays up for a whole run: the upstreams, the model and a folder.
type lab struct {
	options
	ctx                     context.Context
	dir, self               string
	upstream, secure, model string // URLs
	running                 []*exec.Cmd
}

func openLab(ctx context.Context, opts options) (_ *lab, err error) {
	if !process(os.Getpid()).exists() {
		return nil, errors.New("CPU time and memory are read from /proc, so this needs Linux")
	}
	l := &lab{options: opts, ctx: ctx}
	if l.tamis, err = filepath.Abs(l.tamis); err != nil {
		return nil, err
	}
	if l.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if l.dir, err = os.MkdirTemp("", "tamis-bench-"); err != nil {
		return nil, err
	}
	err = errors.Join(l.buildRelay(), l.start(&l.upstream, "upstream"), l.start(&l.secure, "upstream-tls", l.certFile()), l.start(&l.model, "model"))
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lab) close() {
	for _, cmd := range l.running {
		stop(cmd)
	}
	_ = os.RemoveAll(l.dir) // it is temporary
}

func (l *lab) certFile() string { return filepath.Join(l.dir, "cert.pem") }

func (l *lab) relay() string { return filepath.Join(l.dir, "relay") }

func (l *lab) buildRelay() error {
	cmd := exec.CommandContext(l.ctx, "go", "build", "-o", l.relay(), "github.com/tamis-mcp/tamis/bench/relay")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the relay: %w: %s", err, output)
	}
	return nil
}

// start runs a role, and waits for the URL that it prints.
func (l *lab) start(url *string, args ...string) error {
	cmd := exec.CommandContext(l.ctx, l.self, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		l.running = append(l.running, cmd)
		_, err = fmt.Fscanln(bufio.NewReader(out), url)
	}
	if err != nil {
		return fmt.Errorf("starting the %s: %w", args[0], err)
	}
	return nil
}

// variables are those that a workload's config may use.
func (l *lab) variables() map[string]string {
	return map[string]string{"UPSTREAM": l.upstream + "/mcp", "SECURE": l.secure + "/mcp", "MODEL": l.model + "/v1", "BENCH": l.self}
}

// folder returns a new one, with a tamis.yaml that has these servers.
func (l *lab) folder(servers string) (string, error) {
	dir, err := os.MkdirTemp(l.dir, "")
	if err != nil {
		return "", err
	}
	config := "models:\n  bench: {provider: openai-compatible, base_url: '${MODEL}'}\nservers:\n" + servers
	config = os.Expand(config, func(name string) string { return l.variables()[name] })
	return dir, os.WriteFile(filepath.Join(dir, "tamis.yaml"), []byte(config), 0o600)
}

// command prepares Tamis in a folder, with none of this environment's settings or keys.
func (l *lab) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.ctx, l.tamis, args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "TAMIS_STATE_DIR=" + dir, "SSL_CERT_FILE=" + l.certFile()}
	return cmd
}

// upstreamRequests returns how many messages the plain HTTP upstream has had.
func (l *lab) upstreamRequests() (n int, err error) {
	resp, err := http.Get(l.upstream + "/requests")
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, err = fmt.Fscan(io.LimitReader(resp.Body, 32), &n)
	return n, err
}
