package main

import (
	"fmt"
	"time"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// firstAnswer starts a gateway, and returns how long it took from exec to the
// result of a call, and the memory that it then holds.
func firstAnswer(start starter, door string) (elapsed time.Duration, held memory, err error) {
	s, err := start(workload{door: door})
	if err != nil {
		return 0, memory{}, err
	}
	defer s.close()
	c, err := connect(s, false)
	var result rawjson.Object
	if err == nil {
		result, err = c.call("echo", echoArguments("tok-0-0", 0))
	}
	if err == nil && !echoes("tok-0-0", result) {
		err = c.wrong()
	}
	return time.Since(s.started), s.process.memory(), err
}

// footprint tabulates start-up and memory. Peers are already running, so only
// their memory under load can be taken.
func (l *lab) footprint(t *table) error {
	for _, row := range []struct {
		name, door string
		start      starter
	}{{"relay", "", l.startRelay}, {"tamis serve", "", l.startTamis}, {"tamis stdio", stdioDoor, l.startTamis}} {
		if !l.only.MatchString(row.name) {
			continue
		}
		elapsed, idle, loaded := make([]time.Duration, l.rounds), make([]memory, l.rounds), make([]memory, l.rounds)
		for round := range l.rounds {
			var err error
			if elapsed[round], idle[round], err = firstAnswer(row.start, row.door); err == nil && row.door != stdioDoor {
				loaded[round], err = l.crowded(row.start)
			}
			if err != nil {
				return err
			}
		}
		t.add(row.name, duration(median(elapsed)), mebibytes(idle...), mebibytes(loaded...))
	}
	for _, peer := range l.peers {
		if l.only.MatchString(peer.name) {
			loaded, err := l.crowded(running(peer))
			if err != nil {
				return err
			}
			t.add(peer.name, "", "", mebibytes(loaded))
		}
	}
	return nil
}

// crowded returns the peak memory with 500 clients.
func (l *lab) crowded(start starter) (memory, error) {
	s, err := l.take(start, workload{name: "500 clients", clients: 500, job: echo(false, 0)})
	return s.memory, err
}

func mebibytes(rounds ...memory) string {
	if rounds[0] == (memory{}) {
		return ""
	}
	resident, own := column(rounds, func(m memory) float64 { return m.resident }), column(rounds, func(m memory) float64 { return m.own })
	return fmt.Sprintf("%.0f (%.0f)", median(resident), median(own))
}
