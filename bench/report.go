package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// starter brings up a gateway for a workload.
type starter func(workload) (*subject, error)

func running(peer *subject) starter { return func(workload) (*subject, error) { return peer, nil } }

// report prints Markdown tables, a row as soon as it is measured.
func (l *lab) report(out io.Writer) error {
	load, _ := os.ReadFile("/proc/loadavg") // the lab has found /proc
	fmt.Fprintf(out, "%s, %d CPUs, load average %.4s; medians of %d rounds of %v.\n", runtime.Version(), runtime.NumCPU(), load, l.rounds, l.duration)

	t := &table{out, []string{"Work", "Clients", "Gateway", "CPU", "x relay (range)", "Target", "Latency", "Upstream requests"}}
	for _, w := range headline() {
		if err := l.compare(t, w, true); err != nil {
			return err
		}
	}
	if err := l.footprint(&table{out, []string{"Gateway", "Exec to first answer", "MiB idle (own)", "MiB at 500 clients (own)"}}); err != nil || !l.wide {
		return err
	}
	for _, workloads := range [][]workload{doors(), sizes()} {
		t := &table{out, []string{"Work", "Clients", "CPU", "x relay (range)", "Latency"}}
		for _, w := range workloads {
			if err := l.compare(t, w, false); err != nil {
				return err
			}
		}
	}
	return l.commands(&table{out, []string{"Command", "1,000 tools, 100,000 audit lines", "10,000 tools, 1,000,000 lines"}})
}

// entrant is one gateway's share of a comparison.
type entrant struct {
	name    string
	start   starter
	work    workload
	samples []sample
}

// compare measures the gateways in turn, in an order that rotates from round to
// round, and holds each against the relay of the same round.
func (l *lab) compare(t *table, w workload, withPeers bool) error {
	if !l.only.MatchString(w.name) {
		return nil
	}
	baseline := workload{name: w.name, clients: w.clients, job: w.relayed}
	if w.relayed == nil {
		baseline.job = echo(false, 0)
	}
	relay, tamis := &entrant{name: "relay", start: l.startRelay, work: baseline}, &entrant{name: "Tamis", start: l.startTamis, work: w}
	entrants := []*entrant{relay, tamis}
	for _, peer := range l.peers {
		if withPeers && (!w.loop || peer.responses != "") {
			entrants = append(entrants, &entrant{name: peer.name, start: running(peer), work: w})
		}
	}
	for round := range l.rounds {
		for i := range entrants {
			e := entrants[(i+round)%len(entrants)]
			s, err := l.take(e.start, e.work)
			if err != nil {
				return err
			}
			e.samples = append(e.samples, s)
		}
	}
	if !withPeers {
		t.add(w.name, fmt.Sprint(w.clients), tamis.cpu(), tamis.against(relay), tamis.latency())
		return nil
	}
	for _, e := range entrants {
		if e == relay && w.relayed == nil && w.name != "tools/call" {
			continue // it made calls, as in that row
		}
		var target, requests string
		if e == tamis {
			target = fmt.Sprint(w.target)
			if median(e.ratios(relay)) > w.target {
				target += ", missed"
			}
		}
		if e == tamis || e == relay { // a peer has an upstream of its own
			requests = fmt.Sprintf("%.2f", median(column(e.samples, func(s sample) float64 { return s.upstreamRequests })))
		}
		t.add(w.name, fmt.Sprint(w.clients), e.name, e.cpu(), e.against(relay), target, e.latency(), requests)
	}
	return nil
}

// take makes one measurement.
func (l *lab) take(start starter, w workload) (taken sample, err error) {
	s, err := start(w)
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w", w.name, err)
	}
	defer s.close()
	if taken, err = l.measure(s, w); err != nil {
		err = fmt.Errorf("%s on %s: %w", w.name, s.name, err)
	}
	return taken, err
}

func (e *entrant) cpu() string {
	return duration(median(column(e.samples, func(s sample) time.Duration { return s.cpu })))
}

func (e *entrant) latency() string {
	return duration(median(column(e.samples, func(s sample) time.Duration { return s.latency })))
}

func (e *entrant) ratios(relay *entrant) []float64 {
	ratios := make([]float64, len(e.samples))
	for round, s := range e.samples {
		ratios[round] = float64(s.cpu) / float64(relay.samples[round].cpu)
	}
	return ratios
}

func (e *entrant) against(relay *entrant) string {
	if e == relay {
		return "1"
	}
	ratios := e.ratios(relay)
	return fmt.Sprintf("%s (%s to %s)", number(median(ratios)), number(slices.Min(ratios)), number(slices.Max(ratios)))
}

func column[S, T any](samples []S, of func(S) T) (values []T) {
	for _, s := range samples {
		values = append(values, of(s))
	}
	return values
}

// table prints its header before its first row.
type table struct {
	out    io.Writer
	header []string
}

func (t *table) add(cells ...string) {
	if t.header != nil {
		fmt.Fprintf(t.out, "\n| %s |\n|%s\n", strings.Join(t.header, " | "), strings.Repeat("---|", len(t.header)))
		t.header = nil
	}
	fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | "))
}

// number keeps about as many digits as a measurement is good for.
func number(x float64) string {
	switch {
	case x < 2:
		return fmt.Sprintf("%.2f", x)
	case x < 20:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return number(d.Seconds()*1e6) + " µs"
	case d < time.Second:
		return number(d.Seconds()*1e3) + " ms"
	}
	return number(d.Seconds()) + " s"
}
