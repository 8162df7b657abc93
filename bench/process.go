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

// rss returns its resident memory in MiB.
func (p process) rss() float64 { return float64(p.field("statm", 1)*os.Getpagesize()) / (1 << 20) }

// peakRSS samples rss until ctx ends.
func (p process) peakRSS(ctx context.Context) (peak float64) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		peak = max(peak, p.rss())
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
