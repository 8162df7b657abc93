// Package audit records every tool call as JSON Lines: one record before the
// call, with the decision, and one after it, with the outcome.
package audit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/text"
)

// busyGap is how closely writes must follow each other for one to be worth
// holding back until the goroutines that are ready to run have joined it.
const busyGap = 250 * time.Microsecond

// Log is safe for concurrent use. A nil *Log records nothing.
type Log struct {
	values   bool
	idPrefix string
	calls    atomic.Uint64

	mu          sync.Mutex
	next        *batch // the write that a new record joins, if one is waiting
	lines       []byte // the records of next
	subscribers []*func(Record)

	writing   sync.Mutex     // taken before mu
	out       io.WriteCloser // nil once closed
	spare     []byte
	lastWrite time.Time
}

// batch is one write, shared by the records that arrived while it waited.
type batch struct {
	written sync.WaitGroup
	err     error
}

// Open returns the log that cfg describes, or nil if there is to be none.
func Open(cfg config.Audit, stateDir string, stdout io.Writer) (*Log, error) {
	switch {
	case cfg.Disabled:
		return nil, nil
	case cfg.PathErr != nil:
		return nil, cfg.PathErr
	case cfg.Path == "" && stateDir == "":
		return nil, nil
	}
	out, err := openOutput(cfg, stateDir, stdout)
	if err != nil {
		return nil, fmt.Errorf("opening the audit log: %w; set audit.path or --state-dir to a place that can be written", err)
	}
	return &Log{values: cfg.Arguments, idPrefix: rand.Text()[:12] + "-", out: out}, nil
}

func openOutput(cfg config.Audit, stateDir string, stdout io.Writer) (io.WriteCloser, error) {
	switch path := location(cfg, stateDir); {
	case path == standardOutput && stdout == nil:
		return nil, errors.New("standard output is not available here")
	case path == standardOutput:
		return &stream{out: stdout}, nil
	case isStream(path):
		return &stream{out: &device{path: path}}, nil
	default:
		return openFile(path, cfg)
	}
}

// Before records a decision. If it returns nil, the record has been handed to
// the operating system and outlives this process; if not, the call must not run.
func (l *Log) Before(c Call) (Entry, error) {
	if l == nil {
		return Entry{}, nil
	}
	e := Entry{
		call:    l.idPrefix + strconv.FormatUint(l.calls.Add(1), 10),
		profile: c.Caller.Profile, subject: text.Clip(c.Caller.Subject, maxNameBytes),
		server: text.Clip(c.Server, maxNameBytes), tool: text.Clip(c.Tool, maxNameBytes),
		started: time.Now(),
	}
	r := e.record(e.started)
	r.setDecision(c)
	if l.values {
		r.setValues(c)
	}
	return e, l.append(&r)
}

// After records how the call that Before returned e for ended.
func (l *Log) After(e Entry, o Outcome) error {
	if l == nil {
		return nil
	}
	now := time.Now()
	r := e.record(now)
	r.Outcome, r.ResultBytes = o.Status, o.ResultBytes
	r.DurationMS = float64(max(1, now.Sub(e.started).Microseconds())) / 1000
	return l.append(&r)
}

// append returns once r is written. The first record of a batch writes it.
func (l *Log) append(r *Record) error {
	l.mu.Lock()
	l.lines = r.appendLine(l.lines)
	first := l.next == nil
	if first {
		l.next = new(batch)
		l.next.written.Add(1)
	}
	b, subscribers := l.next, l.subscribers
	l.mu.Unlock()

	if first {
		b.err = l.flush()
		b.written.Done()
	}
	b.written.Wait()
	if b.err != nil {
		return fmt.Errorf("writing the audit log: %w", b.err)
	}
	for _, notify := range subscribers {
		(*notify)(*r)
	}
	return nil
}

func (l *Log) flush() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if time.Since(l.lastWrite) < busyGap {
		runtime.Gosched()
	}

	l.mu.Lock()
	l.next, l.lines, l.spare = nil, l.spare[:0], l.lines
	l.mu.Unlock()

	if l.out == nil {
		return os.ErrClosed
	}
	_, err := l.out.Write(l.spare)
	l.lastWrite = time.Now()
	return err
}

// Subscribe passes each record to notify once it is written. Notify runs on the
// goroutines of the calls, so it must be quick and safe for concurrent use; a
// record that was under way may still reach it after stop.
func (l *Log) Subscribe(notify func(Record)) (stop func()) {
	if l == nil {
		return func() {}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.subscribers = append(slices.Clip(l.subscribers), &notify)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.subscribers = slices.DeleteFunc(slices.Clone(l.subscribers), func(f *func(Record)) bool { return f == &notify })
	}
}

// Close syncs the log to disk. Later records are errors.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.out == nil {
		return nil
	}
	out := l.out
	l.out = nil
	return out.Close()
}
