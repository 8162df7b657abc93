//go:build unix

package audit

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tamis-mcp/tamis/internal/config"
)

func TestTheDefaultLogIsPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	l, err := Open(config.Audit{}, dir, nil)
	must(t, err)
	defer l.Close()
	for name, want := range map[string]os.FileMode{"": 0o700, "audit.jsonl": 0o600} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%q: %v, %v; want mode %v", name, info, err, want)
		}
	}
}

func TestCallsAreRefusedOnlyWhileTheLogCannotBeWritten(t *testing.T) {
	cfg := inTempDir(t)
	l := open(t, cfg)
	must(t, errors.Join(os.Remove(cfg.Path), os.Mkdir(cfg.Path, 0o700)))
	if before(l, "a") == nil {
		t.Error("Before succeeded with a folder in the log's place")
	}
	if _, err := Open(cfg, "", nil); err == nil || !strings.Contains(err.Error(), "audit.path") {
		t.Errorf("Open: %v", err)
	}
	must(t, os.RemoveAll(filepath.Dir(cfg.Path)))
	must(t, before(l, "b"))
	wantTools(t, cfg, "b", 0)
}

func TestATornLineSpoilsNoOtherRecord(t *testing.T) {
	cfg := inTempDir(t)
	crash := func() {
		f, err := os.OpenFile(cfg.Path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		must(t, err)
		f.WriteString(`{"version":1,"ti`)
		f.Close()
	}
	crash()
	l := open(t, cfg)
	must(t, before(l, "a"))
	crash() // of another process
	must(t, before(l, "b"))
	wantTools(t, cfg, "a b", 2)
}

func TestRotationKeepsTheNewestFiles(t *testing.T) {
	target := inTempDir(t).Path
	cfg := config.Audit{Path: filepath.Join(t.TempDir(), "link"), MaxBytes: 1, Keep: 11}
	must(t, os.Symlink(target, cfg.Path))
	l := open(t, cfg)
	for _, tool := range "abcdefghijklmno" {
		must(t, before(l, string(tool)))
	}
	wantTools(t, cfg, "d e f g h i j k l m n o", 0)
	wantTools(t, config.Audit{Path: target + ".1"}, "n", 0)
}

func TestWritersThatShareAFileLoseNothingToRotation(t *testing.T) {
	cfg := inTempDir(t)
	cfg.MaxBytes, cfg.Keep = 32<<10, 1000
	const logs, clients, calls = 3, 4, 100
	var wg sync.WaitGroup
	for i := range logs {
		l := open(t, cfg)
		for j := range clients {
			wg.Go(func() {
				for k := range calls {
					if err := before(l, fmt.Sprint(i, j, k)); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	wg.Wait()
	records, damaged := readAll(t, cfg)
	ids, tools := map[string]bool{}, map[string]bool{}
	for _, r := range records {
		ids[r.Call], tools[r.Tool] = true, true
	}
	if want := logs * clients * calls; len(records) != want || len(ids) != want || len(tools) != want || damaged != 0 {
		t.Errorf("%d records, %d ids, %d tools and %d damaged lines; want %d of each and none", len(records), len(ids), len(tools), damaged, want)
	}
	if _, err := os.Stat(cfg.Path + ".1"); err != nil {
		t.Errorf("no rotation: %v", err)
	}
}

func TestAnOutsideRotationNeedsNoSignal(t *testing.T) {
	cfg := inTempDir(t)
	l := open(t, cfg)
	must(t, errors.Join(before(l, "a"), os.Rename(cfg.Path, cfg.Path+".1"), before(l, "b")))
	wantTools(t, cfg, "a b", 0)
	must(t, errors.Join(os.Truncate(cfg.Path, 0), before(l, "c")))
	wantTools(t, cfg, "a c", 0)
}

func TestAPipeWorksWheneverItHasAReader(t *testing.T) {
	cfg := inTempDir(t)
	must(t, unix.Mkfifo(cfg.Path, 0o600))
	l := open(t, cfg)
	for _, tool := range []string{"first", "second"} {
		if before(l, "unread") == nil {
			t.Error("Before succeeded with no reader")
		}
		reader, err := os.OpenFile(cfg.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		must(t, err)
		must(t, before(l, tool))
		if line, _ := bufio.NewReader(reader).ReadString('\n'); !strings.Contains(line, tool) {
			t.Errorf("read %q", line)
		}
		reader.Close()
	}
	if _, err := Read(cfg, "", nil); err == nil {
		t.Error("Read took a pipe for a file")
	}
}
