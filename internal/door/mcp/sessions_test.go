package mcp

import (
	"strconv"
	"testing"
)

func TestOnlyIdleSessionsAreForgotten(t *testing.T) {
	var (
		table sessions
		m     mount
	)
	open := func(id string) *session { return table.enter(m.sessionKey(id), newSession(id, 0)) }
	held, finished := open("held"), open("finished")
	table.leave(m, open("idle"))
	for i := range maxSessions {
		table.leave(m, open(strconv.Itoa(i)))
	}
	table.leave(m, finished)
	for id, want := range map[string]*session{"held": held, "finished": finished, "idle": nil} {
		if got := table.enter(m.sessionKey(id), nil); got != want {
			t.Errorf("%s: got %v, want %v", id, got, want)
		}
	}
	if len(table.busy) > 0 {
		t.Errorf("%d sessions are kept twice", len(table.busy))
	}
}
