package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

const (
	maxStderrLine   = 16 << 10
	strayLinesShown = 20 // after which they are logged at debug level
)

// stdio is the transport to a child process: one message a line, each way.
type stdio struct {
	session *session
	child   *child
	outbox  chan outgoing

	mu        sync.Mutex
	lastLine  string // of stderr, scrubbed
	lastError string // the last such line that speaks of an error
}

type outgoing struct {
	line []byte
	sent chan bool
}

// exitError is the end of a child that was not asked to stop.
type exitError struct{ status string }

func (e *exitError) Error() string { return "the server's process ended (" + e.status + ")" }

func openStdio(_ context.Context, s *session) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	child, err := startChild(&s.server.endpoint)
	if err != nil {
		return err
	}
	t := &stdio{session: s, child: child, outbox: make(chan outgoing)}
	s.transport = t
	s.server.pool.spawn(t.supervise)
	return nil
}

// supervise owns the child. Whichever of the session, the process and its pipes
// ends first, it ends the others.
func (t *stdio) supervise() {
	running, stop := context.WithCancel(t.session.ctx)
	var readers, others sync.WaitGroup
	exited, drained := make(chan struct{}), make(chan struct{})
	readers.Go(func() { t.readStdout(); stop() })
	readers.Go(t.readStderr)
	others.Go(func() { t.write(running); stop() })
	others.Go(func() { t.child.wait(); close(exited); stop() })
	others.Go(func() { readers.Wait(); close(drained) })

	<-running.Done()
	t.child.stop(exited, drained, t.session.server.pool.bounds.grace)
	others.Wait()

	failure := t.explain(&exitError{t.child.status()})
	if t.session.ctx.Err() == nil && t.session.info.Load() != nil {
		t.session.server.logger.Warn("the server stopped, and will be started again when it is needed", "error", failure)
	}
	t.session.end(failure)
}

// write is the only writer to stdin, so a child that stops reading blocks no caller.
func (t *stdio) write(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case out := <-t.outbox:
			n, err := t.child.stdin.Write(out.line)
			out.sent <- n >= len(out.line)-len("\n")
			if err != nil {
				return
			}
		}
	}
}

func (t *stdio) exchange(ctx context.Context, c *call, request []byte) (mcpwire.Message, error) {
	if err := t.deliver(ctx, request); err != nil {
		return mcpwire.Message{}, err
	}
	return t.session.await(ctx, c)
}

func (t *stdio) send(ctx context.Context, m mcpwire.Message) error { return t.deliver(ctx, m.Encode()) }

func (t *stdio) deliver(ctx context.Context, message []byte) error {
	out := outgoing{append(message, '\n'), make(chan bool, 1)}
	select {
	case t.outbox <- out:
		select {
		case sent := <-out.sent:
			if sent {
				return nil
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	case <-t.session.ctx.Done():
	case <-ctx.Done():
	}
	select { // unsent; if the child is going, wait to learn why
	case <-t.session.ctx.Done():
		return &notRun{context.Cause(t.session.ctx), true}
	case <-ctx.Done():
		return &notRun{error: ctx.Err()}
	}
}

func (t *stdio) readStdout() {
	server, strays := t.session.server, 0
	for line, err := range mcpwire.ReadLines(t.child.stdout, server.pool.options.MaxMessageBytes) {
		if err == nil {
			if _, err = t.session.receive(line, nil); err == nil {
				continue
			}
			err = protocolError("its answer is not valid JSON")
		}
		if errors.Is(err, mcpwire.ErrEndlessLine) {
			t.session.end(err)
		}
		if line == nil || t.session.unreadable(line, err) {
			continue
		}
		if errors.Is(err, mcpwire.ErrTooLarge) && line[0] == '{' {
			t.session.end(err) // some call will never be answered, and there is no telling which
		}
		level := slog.LevelInfo
		if strays++; strays > strayLinesShown {
			level = slog.LevelDebug
		}
		server.logger.Log(t.session.ctx, level, "skipped a line of the server's stdout that is not JSON-RPC", "line", t.quote(line, err))
	}
}

func (t *stdio) readStderr() {
	for raw, err := range mcpwire.ReadLines(t.child.stderr, maxStderrLine) {
		if raw == nil {
			return
		}
		line := t.quote(raw, err)
		t.session.server.logger.Debug("the server's stderr", "line", line)
		t.mu.Lock()
		if t.lastLine = line; mentions(line, "error:", "exception:", "panic:", "fatal") {
			t.lastError = line
		}
		t.mu.Unlock()
	}
}

// quote leaves out a line that was cut, since half a secret would not be recognised.
func (t *stdio) quote(line []byte, err error) string {
	if errors.Is(err, mcpwire.ErrTooLarge) {
		return "(a very long line)"
	}
	return t.session.server.secrets.quote(string(line))
}

// explain adds to err what the child last wrote to stderr. After a stack trace
// the last line says little, so the last error is given too.
func (t *stdio) explain(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.lastLine == "":
		return err
	case t.lastError == "" || t.lastError == t.lastLine:
		return fmt.Errorf("%w; its stderr ends: %s", err, t.lastLine)
	default:
		return fmt.Errorf("%w; its stderr ends: %s … %s", err, t.lastError, t.lastLine)
	}
}
