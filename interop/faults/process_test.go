//go:build faults

// Package faults puts the built binary, named by $TAMIS, under load, outages and
// oversized input. It needs Linux. The scripts run and soak start it.
package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait. It is far above what any takes, for a loaded machine.
const patience = 90 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened: %s", what)
		}
	}
}

func contains(t *testing.T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s, part) {
			t.Errorf("%q is not in %.600s", part, s)
		}
	}
}

// process is a child that is killed when its test ends.
type process struct {
	*exec.Cmd
	t       *testing.T
	logFile string
	exited  chan struct{}
}

func spawn(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	p := &process{Cmd: cmd, t: t, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if log := p.log(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", filepath.Base(cmd.Path), log[max(0, len(log)-1000):])
		}
	})
	return p
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

// expect waits for the log to match, and returns the pattern's group, or "" if the process exits first.
func (p *process) expect(pattern string) string {
	p.t.Helper()
	var match []string
	expression := regexp.MustCompile(pattern)
	eventually(p.t, "the log says "+pattern, func() bool {
		match = expression.FindStringSubmatch(p.log())
		return match != nil || p.hasExited()
	})
	if match == nil {
		return ""
	}
	return match[1]
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	p.Process.Kill()
	<-p.exited
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	must(p.t, p.Process.Signal(s))
}

func (p *process) exitsCleanly() {
	p.t.Helper()
	eventually(p.t, "the process exits", p.hasExited)
	if !p.ProcessState.Success() {
		p.t.Errorf("the process ended with %v", p.ProcessState)
	}
}

// status returns the first word of a field of /proc/PID/status, or "" if there is no such process.
func status(pid int, field string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	var word string
	_, rest, _ := strings.Cut(string(text), field+":")
	fmt.Sscan(rest, &word)
	return word
}

// staysUnder holds the process's peak resident memory so far to a cap in MiB.
func (p *process) staysUnder(limit int) {
	p.t.Helper()
	kibibytes, err := strconv.Atoi(status(p.Process.Pid, "VmHWM"))
	if err != nil {
		p.t.Fatal("the process has died")
	}
	if p.t.Logf("peak memory: %d MiB", kibibytes>>10); kibibytes>>10 > limit {
		p.t.Errorf("that is over the cap of %d MiB", limit)
	}
}

// gateway is tamis serve, with a config file and a state folder of its own.
type gateway struct {
	*process
	client
	dir        string
	flags, env []string
}

func serve(t *testing.T, yaml string, args ...any) *gateway {
	t.Helper()
	g := &gateway{}
	g.start(t, fmt.Sprintf(yaml, args...))
	return g
}

func (g *gateway) start(t *testing.T, yaml string) {
	t.Helper()
	g.dir = t.TempDir()
	g.configure(t, yaml)
	g.client = client{Client: newHTTPClient(t), ctx: t.Context(), origin: g.listen(t, "127.0.0.1:0")}
}

func (g *gateway) configure(t *testing.T, yaml string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(g.dir, "tamis.yaml"), []byte(yaml), 0o600))
}

func (g *gateway) listen(t *testing.T, address string) (origin string) {
	t.Helper()
	cmd := exec.Command(os.Getenv("TAMIS"), append([]string{"serve", "--state-dir", "state", "--listen", address}, g.flags...)...)
	cmd.Dir, cmd.Env = g.dir, append([]string{"PATH=" + os.Getenv("PATH")}, g.env...)
	g.process = spawn(t, cmd)
	if origin = g.expect(`listening.* url=(\S+)\s`); origin == "" {
		t.Fatal("tamis did not start")
	}
	return origin
}

// restart brings a killed gateway back at its address.
func (g *gateway) restart() {
	g.t.Helper()
	g.listen(g.t, g.address())
}
