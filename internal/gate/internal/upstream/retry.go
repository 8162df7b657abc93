package upstream

import (
	"context"
	"errors"
	"sync"
	"time"
)

// retry runs attempt up to three times, for as long as its error is worth it.
// The pauses are short, since a caller is waiting.
func retry[T any](ctx context.Context, worth func(error) bool, attempt func() (T, error)) (T, error) {
	const longestPause = 2 * time.Second
	result, err := attempt()
	for _, pause := range [...]time.Duration{50 * time.Millisecond, 200 * time.Millisecond} {
		if err == nil || !worth(err) {
			break
		}
		if refused, ok := errors.AsType[*StatusError](err); ok {
			pause = max(pause, refused.retryAfter)
		}
		if pause > longestPause || sleep(ctx, pause) != nil {
			break
		}
		result, err = attempt()
	}
	return result, err
}

// backOff returns the pause after the given number of failures in a row.
func backOff(failures int, longest time.Duration) time.Duration {
	if failures == 0 {
		return 0
	}
	return min(50*time.Millisecond<<min(failures, 16), longest)
}

// sleep waits for d, or returns why ctx ended.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// flight shares one piece of work between the callers that want it at once.
// The work belongs to the pool, so a caller that leaves fails nobody else.
type flight[T any] struct {
	mu      sync.Mutex
	current *outcome[T]
}

type outcome[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func (f *flight[T]) do(ctx context.Context, pool *Pool, work func() (T, error)) (T, error) {
	value, joined, err := f.join(ctx, pool, work)
	// A failure that began before this caller came may predate the server's return.
	if joined && err != nil && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded) {
		value, _, err = f.join(ctx, pool, work)
	}
	return value, err
}

func (f *flight[T]) join(ctx context.Context, pool *Pool, work func() (T, error)) (value T, joined bool, err error) {
	f.mu.Lock()
	if joined = f.current != nil; !joined {
		f.current = &outcome[T]{done: make(chan struct{})}
	}
	o := f.current
	f.mu.Unlock()
	if !joined {
		pool.spawn(func() {
			o.value, o.err = work()
			f.mu.Lock()
			f.current = nil
			f.mu.Unlock()
			close(o.done)
		})
	}
	select {
	case <-o.done:
		return o.value, joined, o.err
	case <-ctx.Done():
		return value, joined, ctx.Err()
	}
}

// timeout is the cause of a deadline that this package sets.
type timeout string

func (t timeout) Error() string { return string(t) }
func (timeout) Unwrap() error   { return context.DeadlineExceeded }

// within runs work under a deadline, and says so if that is what ends it.
func within[T any](ctx context.Context, limit time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeout("no answer within "+limit.String()))
	defer cancel()
	result, err := work(ctx)
	if err != nil && ctx.Err() != nil && !is[timeout](err) {
		err = context.Cause(ctx)
	}
	return result, err
}
