//go:build unix

package safefile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tamis-mcp/tamis/internal/safefile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteKeepsTheLinkTheModeAndTheOwner(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Chmod(target, 0o640))
	must(t, os.Symlink(target, link))
	_ = os.Chown(target, 1234, 5678) // only root can
	before, err := os.Stat(target)
	must(t, err)

	must(t, safefile.Write(link, []byte("new"), 0o666))

	after, err := os.Stat(target)
	must(t, err)
	if content, _ := os.ReadFile(target); string(content) != "new" || after.Mode() != 0o640 {
		t.Errorf("the target holds %q, with mode %v", content, after.Mode())
	}
	if was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t); was.Uid != is.Uid || was.Gid != is.Gid {
		t.Errorf("the owner went from %d:%d to %d:%d", was.Uid, was.Gid, is.Uid, is.Gid)
	}
}

func TestWriteReplacesOnlyARegularFile(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	if err := safefile.Write(pipe, []byte("new"), 0o600); err == nil {
		t.Error("no error")
	}
	if info, err := os.Stat(pipe); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("the pipe is gone: %v", err)
	}
}
