package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// job opens one client of a subject. Handshakes belong here, before the clock starts.
type job func(*subject) (request, error)

// request makes one request that carries token, and verifies the reply. A
// streamed one returns when its first word came.
type request func(token string) (firstWord time.Time, err error)

// sample is one measurement, per correct reply.
type sample struct {
	cpu, latency     time.Duration // latency is the median, to the first word of a stream
	memory           memory        // at its peak
	upstreamRequests float64
}

// measure drives a closed loop: each client sends its next request once the last
// is answered. A single wrong reply fails it.
func (l *lab) measure(s *subject, w workload) (sample, error) {
	clients, err := l.warmUp(s, w)
	if err != nil {
		return sample{}, err
	}
	requestsBefore, err := l.upstreamRequests()
	if err != nil {
		return sample{}, err
	}
	ctx, cancel := context.WithTimeout(l.ctx, l.duration)
	defer cancel()
	peak := make(chan memory, 1)
	go func() { peak <- s.process.peakMemory(ctx) }()

	cpuBefore, latencies := s.process.cpu(), make([][]time.Duration, w.clients)
	err = eachClient(w.clients, func(i int) (err error) {
		latencies[i], err = repeat(ctx, i, clients[i])
		return err
	})
	cpu, all := s.process.cpu()-cpuBefore, slices.Concat(latencies...)
	cancel()
	most := <-peak
	requests, errCount := l.upstreamRequests()
	if err = errors.Join(err, errCount, l.ctx.Err()); err != nil {
		return sample{}, err
	}
	return sample{cpu / time.Duration(len(all)), median(all), most, float64(requests-requestsBefore) / float64(len(all))}, nil
}

// warmUp opens the clients, and runs them for half the time of a measurement.
func (l *lab) warmUp(s *subject, w workload) ([]request, error) {
	clients := make([]request, w.clients)
	err := eachClient(w.clients, func(i int) (err error) {
		clients[i], err = w.job(s)
		return err
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(l.ctx, l.duration/2)
	defer cancel()
	return clients, eachClient(w.clients, func(i int) error {
		_, err := repeat(ctx, w.clients+i, clients[i])
		return err
	})
}

// repeat makes at least one request, and returns how long each took.
func repeat(ctx context.Context, client int, send request) (latencies []time.Duration, err error) {
	for n := 1; n == 1 || ctx.Err() == nil; n++ {
		start := time.Now()
		end, err := send(fmt.Sprintf("tok-%d-%d", client, n))
		if err != nil {
			return nil, err
		}
		if end.IsZero() {
			end = time.Now()
		}
		latencies = append(latencies, end.Sub(start))
	}
	return latencies, nil
}

func eachClient(n int, f func(i int) error) error {
	var clients errgroup.Group
	for i := range n {
		clients.Go(func() error { return f(i) })
	}
	return clients.Wait()
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
