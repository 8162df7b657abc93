package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// commands tabulates how long each takes on an input, and on ten times as much:
// a saved catalogue with every tool named in allowed_tools, and an audit log.
func (l *lab) commands(t *table) error {
	var folders []string
	for _, line := range []string{
		"version", "demo", "tools", "tools --format json", "check --offline", "lock", "search overdue-invoices",
		"init tools.json --stdout", "export --to mcp", "suggest --for read-contacts", "suggest --audit calls.jsonl",
	} {
		if !l.only.MatchString("tamis " + line) {
			continue
		}
		for _, tools := range []int{1000, 10_000}[len(folders):] {
			dir, err := l.inputs(tools, 100*tools)
			if err != nil {
				return err
			}
			folders = append(folders, dir)
		}
		small, errSmall := l.timeCommand(folders[0], line)
		large, errLarge := l.timeCommand(folders[1], line)
		if err := errors.Join(errSmall, errLarge); err != nil {
			return err
		}
		t.add("tamis "+line, duration(small), duration(large))
	}
	return nil
}

func (l *lab) timeCommand(dir, line string) (time.Duration, error) {
	times := make([]time.Duration, l.rounds)
	for round := range times {
		cmd, start := l.command(dir, strings.Fields(line)...), time.Now()
		output, err := cmd.CombinedOutput()
		// The description does not tell of the deletions that the list allows, and check says so.
		if finding := strings.HasPrefix(line, "check") && cmd.ProcessState.ExitCode() == 1; err != nil && !finding {
			return 0, fmt.Errorf("tamis %s: %w: %.300s", line, err, output)
		}
		times[round] = time.Since(start)
		_ = os.Remove(filepath.Join(dir, "tamis.lock")) // only lock leaves one
	}
	return median(times), nil
}

func (l *lab) inputs(tools, auditLines int) (dir string, err error) {
	if dir, err = l.folder(server("crm", "catalog: tools.json", tools, "")); err != nil {
		return "", err
	}
	log, err := os.Create(filepath.Join(dir, "calls.jsonl"))
	if err != nil {
		return "", err
	}
	w, now := bufio.NewWriter(log), time.Now().UTC().Format(time.RFC3339Nano)
	for i := range auditLines / 2 {
		both := fmt.Sprintf(`{"version":1,"time":%q,"call":"BENCH-%d","profile":"","server_label":"crm","tool":%q`, now, i, toolName(i%100))
		fmt.Fprintf(w, `%s,"decision":"allow","rule":"allowed_tools","rule_at":"tamis.yaml:4","arguments_sha256":"%064x"}`+"\n", both, i)
		fmt.Fprintf(w, `%s,"outcome":"ok","duration_ms":1.5,"result_bytes":52}`+"\n", both)
	}
	return dir, errors.Join(w.Flush(), log.Close(), os.WriteFile(filepath.Join(dir, "tools.json"), catalogue(tools), 0o600))
}
