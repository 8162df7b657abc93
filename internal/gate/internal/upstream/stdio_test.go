package upstream

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func TestStrayOutputIsSkippedAndLogged(t *testing.T) {
	var log logBuffer
	e := childPlaying("noisy")
	e.Env["KEY"] = "CANARY-E"
	s := newPool(t, Options{Logger: log.logger()}).reach(e)
	wantNames(t, s, "pid")
	mustCall(t, s, "pid")
	wantText(t, log.String(), "server_label=child", "Loading index... [redacted]", "ready", "[1,2]")
}

func TestLegacyChildMayMishandleTheProbe(t *testing.T) {
	for _, role := range []string{"deaf", "dies"} {
		wantNames(t, newPool(t, Options{}).reach(childPlaying(role)), "pid")
	}
}

func TestChildGetsAMinimalEnvironment(t *testing.T) {
	t.Setenv("XAI_API_KEY", "the gateway's")
	e := childPlaying("plain")
	e.Env["OWN"], e.Dir = "its own", t.TempDir()
	e.Env["PATH"], e.Command = filepath.Split(e.Command)
	got := mustCall(t, newPool(t, Options{}).reach(e), "env")
	wantText(t, got, "OWN=its own", filepath.Base(e.Dir))
	if strings.Contains(got, "XAI_API_KEY") {
		t.Errorf("the child has the gateway's key: %s", got)
	}
}

func TestFailedStartSaysWhyAndIsNotRemembered(t *testing.T) {
	t.Parallel()
	needed := filepath.Join(t.TempDir(), "needed")
	e := childPlaying("needs", needed, "server")
	e.Env["KEY"] = "CANARY-E"
	s := newPool(t, Options{}).reach(e)
	for range 3 {
		wantError(t, tryCall(t, s, "pid"), "the server's process ended (exit status 3)", "Error: key [redacted] was refused … Runtime v1")
	}
	os.WriteFile(needed, nil, 0o600)
	mustCall(t, s, "pid")

	wantError(t, tryCall(t, s.pool.reach(Endpoint{Command: "tamis-no-such-command"}), "pid"), "tamis-no-such-command", "not in PATH")
	wantError(t, tryCall(t, s.pool.reach(Endpoint{Command: "npx -y @scope/server"}), "pid"), `begins "npx"`, "under args")
	wantError(t, tryCall(t, s.pool.reach(Endpoint{Command: e.Command, Dir: needed + ".d"}), "pid"), "cwd", "needed.d")
}

func TestChildIsRestartedAfterACrash(t *testing.T) {
	t.Parallel()
	s := newPool(t, Options{}).reach(childPlaying("plain"))
	first := mustCall(t, s, "pid")
	listed, _ := s.Catalog(t.Context())
	wantError(t, tryCall(t, s, "crash"), "exit status 7", "outcome is unknown")
	if mustCall(t, s, "pid") == first {
		t.Error("the same process answered")
	}
	if again, _ := s.Catalog(t.Context()); again != listed {
		t.Error("an unchanged list gave a new catalogue")
	}
}

func TestUnreadableAnswerFailsOnlyItsCall(t *testing.T) {
	s := newPool(t, Options{MaxMessageBytes: 100 << 10}).reach(childPlaying("plain"))
	first := mustCall(t, s, "pid")
	if err := tryCall(t, s, "huge"); !errors.Is(err, mcpwire.ErrTooLarge) {
		t.Errorf("got %v, want too large", err)
	}
	wantError(t, tryCall(t, s, "nan"), "not valid JSON")
	if mustCall(t, s, "pid") != first {
		t.Error("the child was restarted")
	}
}

func TestHungChildBlocksNoCallerAndIsReplaced(t *testing.T) {
	s := newPool(t, Options{}).reach(childPlaying("plain"))
	s.pool.bounds.grace = 20 * time.Millisecond
	mustCall(t, s, "stall")
	for range 2 {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := s.Do(ctx, toolCall("pid", `{"pad":`+string(rawjson.Quote(strings.Repeat("x", 1<<20)))+`}`, nil))
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the caller's deadline", err)
		}
	}
	s.pool.bounds.list = 20 * time.Millisecond
	_, err := s.Catalog(t.Context())
	wantError(t, err, "no answer within")
	mustCall(t, s, "pid")
}

func TestCloseEndsTheWholeProcessGroup(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s := newPool(t, Options{}).reach(childPlaying("parent", listener.Addr().String()))
	s.pool.bounds.grace = 20 * time.Millisecond
	mustCall(t, s, "pid")

	var alive [2]net.Conn // the child and its descendant
	for i := range alive {
		if alive[i], err = listener.Accept(); err != nil {
			t.Fatal(err)
		}
		defer alive[i].Close()
	}
	s.pool.Close()
	for _, conn := range alive {
		conn.SetDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("a process outlived the pool")
		}
	}
}
