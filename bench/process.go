package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// process is the id of one that is being measured.
type process int

// cpu returns its user and system time, which Linux counts in hundredths of a second.
func (p process) cpu() time.Duration {
	const user, system = 11, 12
	return time.Duration(p.field("stat", user)+p.field("stat", system)) * 10 * time.Millisecond
}

// memory is in MiB.
type memory struct {
	resident float64
	own      float64 // less the pages of the binary, which its processes share
}

func (p process) memory() memory {
	page := float64(os.Getpagesize()) / mib
	resident, shared := p.field("statm", 1), p.field("statm", 2)
	return memory{float64(resident) * page, float64(resident-shared) * page}
}

func (p process) exists() bool { return p.memory().resident > 0 }

// peakMemory samples it until ctx ends.
func (p process) peakMemory(ctx context.Context) (peak memory) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		now := p.memory()
		peak = memory{max(peak.resident, now.resident), max(peak.own, now.own)}
	}
	return peak
}

// field returns a number from a file in /proc, counting from after any command
// name. It is 0 once the process has gone, when its requests fail too.
func (p process) field(file string, n int) (value int) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	if fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:])); n < len(fields) {
		value, _ = strconv.Atoi(fields[n])
	}
	return value
}

// stop ends a process that was started here, and lets it end its own children.
func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(os.Interrupt) // it may have ended already
	defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // its status is that of the signal
}
