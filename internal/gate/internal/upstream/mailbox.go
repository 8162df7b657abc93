package upstream

import (
	"context"
	"sync"
)

// What a receiver may fall behind by before it misses messages.
const (
	maxBacklog      = 4096
	maxBacklogBytes = 16 << 20
)

// mailbox runs a receiver's callbacks away from the goroutine that reads from
// the server, so that one slow client holds up nobody else. Its zero value is
// ready, and costs nothing until it is used.
type mailbox struct {
	mu      sync.Mutex
	closed  bool
	backlog []letter // the first is being delivered
	bytes   int
	cancels []context.CancelFunc
	running sync.WaitGroup
}

type letter struct {
	deliver func()
	size    int
}

// post queues deliver, to run after those posted before it.
func (m *mailbox) post(deliver func(), size int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed || len(m.backlog) >= maxBacklog || m.bytes > maxBacklogBytes {
		return
	}
	m.backlog, m.bytes = append(m.backlog, letter{deliver, size}), m.bytes+size
	if len(m.backlog) == 1 {
		m.running.Go(m.drain)
	}
}

func (m *mailbox) drain() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.backlog) > 0 {
		next := m.backlog[0]
		m.mu.Unlock()
		next.deliver()
		m.mu.Lock()
		m.backlog[0] = letter{}
		m.backlog, m.bytes = m.backlog[1:], m.bytes-next.size
	}
}

// during runs work with a context that close cancels, unless m is closed already.
func (m *mailbox) during(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m.mu.Lock()
	if m.closed {
		m.mu.Unlock()
		return
	}
	m.cancels = append(m.cancels, cancel)
	m.running.Add(1)
	m.mu.Unlock()
	defer m.running.Done()
	work(ctx)
}

// close delivers the backlog, and returns once no callback is running.
func (m *mailbox) close() {
	m.mu.Lock()
	m.closed = true
	for _, cancel := range m.cancels {
		cancel()
	}
	m.mu.Unlock()
	m.running.Wait()
}
