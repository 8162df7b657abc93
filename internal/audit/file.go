package audit

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/tamis-mcp/tamis/internal/config"
)

const (
	standardOutput  = "-"
	defaultMaxBytes = 100 << 20
	defaultKeep     = 10
	syncInterval    = time.Second
	// tornAfter is how long a line must stay unfinished to be taken for the
	// remains of a crash, and not for another process's write in progress.
	tornAfter = 200 * time.Millisecond
)

// location returns where cfg puts the log.
func location(cfg config.Audit, stateDir string) string {
	if cfg.Path == "/dev/stdout" {
		return standardOutput // opening it fails where it is a socket, as under systemd
	}
	return cmp.Or(cfg.Path, filepath.Join(stateDir, "audit.jsonl"))
}

// followLinks makes rotation move the file that a link points to, not the link.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// file appends to a path that other processes append to and rotate as well.
// They need no lock to write, as each write is whole lines in append mode.
// Write and Close must not be called concurrently.
type file struct {
	path     string
	maxBytes int64
	keep     int

	open     *os.File // nil after a failure
	identity fs.FileInfo
	end      int64 // the size at which our last write left it

	unsynced   atomic.Pointer[os.File]
	syncFailed chan error
	closing    chan struct{}
	syncer     sync.WaitGroup
}

func openFile(path string, cfg config.Audit) (*file, error) {
	f := &file{
		path: path, maxBytes: cmp.Or(cfg.MaxBytes, defaultMaxBytes), keep: cmp.Or(cfg.Keep, defaultKeep),
		syncFailed: make(chan error, 1), closing: make(chan struct{}),
	}
	if _, err := f.follow(); err != nil {
		return nil, err
	}
	f.path = followLinks(path)
	f.syncer.Go(f.syncPeriodically)
	return f, nil
}

func (f *file) Write(lines []byte) (int, error) {
	select {
	case err := <-f.syncFailed:
		return 0, errors.Join(err, f.release())
	default:
	}
	size, err := f.follow()
	if err == nil && f.isFull(size, len(lines)) {
		f.rotate(len(lines))
		size, err = f.follow()
	}
	if err != nil {
		return 0, err
	}
	data := lines
	if size != f.end && f.isTorn(size) {
		data = slices.Concat([]byte{'\n'}, lines)
	}
	if _, err := f.open.Write(data); err != nil {
		return 0, errors.Join(err, f.release())
	}
	f.end = size + int64(len(data))
	f.unsynced.Store(f.open)
	return len(lines), nil
}

// follow makes sure that the open file is the one now at the path, and returns its size.
func (f *file) follow() (size int64, err error) {
	if info, err := os.Stat(f.path); err == nil && f.open != nil && os.SameFile(info, f.identity) {
		return info.Size(), nil
	}
	if err := errors.Join(f.release(), os.MkdirAll(filepath.Dir(f.path), 0o700)); err != nil {
		return 0, err
	}
	if f.open, err = os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return 0, err
	}
	if f.identity, err = f.open.Stat(); err != nil {
		return 0, errors.Join(err, f.release())
	}
	f.end = 0
	return f.identity.Size(), nil
}

// isTorn reports whether the file, last seen at this size, ends in half a line.
func (f *file) isTorn(size int64) bool {
	var tail [2]byte
	for start := time.Now(); size > 0; time.Sleep(time.Millisecond) {
		if n, _ := f.open.ReadAt(tail[:], size-1); n != 1 || tail[0] == '\n' {
			break
		}
		if time.Since(start) > tornAfter {
			return true
		}
	}
	return false
}

func (f *file) isFull(size int64, adding int) bool {
	return size > 0 && size+int64(adding) > f.maxBytes
}

// rotate renames the file to NAME.1, and older ones to the next number. If it
// cannot, or another process is doing so, the file grows until the next try:
// that is no reason to lose a record or refuse a call.
func (f *file) rotate(adding int) {
	lock := flock.New(f.path + ".lock")
	if locked, _ := lock.TryLock(); !locked {
		return
	}
	defer lock.Close()
	if info, err := os.Stat(f.path); err != nil || !f.isFull(info.Size(), adding) {
		return
	}
	if err := f.release(); err != nil { // Windows does not rename open files
		f.reportSync(err)
	}
	// Shifting only up to the first gap keeps a rotation that fails at its
	// last step from pushing out one more old file on each try.
	gap := 1
	for ; gap < f.keep; gap++ {
		if _, err := os.Lstat(f.numbered(gap)); err != nil {
			break
		}
	}
	for n := gap; n > 0 && os.Rename(f.numbered(n-1), f.numbered(n)) == nil; {
		n--
	}
}

func (f *file) numbered(n int) string {
	if n == 0 {
		return f.path
	}
	return f.path + "." + strconv.Itoa(n)
}

func (f *file) syncPeriodically() {
	for tick := time.Tick(syncInterval); ; {
		select {
		case <-f.closing:
			return
		case <-tick:
		}
		if open := f.unsynced.Swap(nil); open != nil {
			if err := open.Sync(); err != nil && !errors.Is(err, os.ErrClosed) {
				f.reportSync(err)
			}
		}
	}
}

// reportSync makes the next write fail, so that a failing disk is noticed.
func (f *file) reportSync(err error) {
	select {
	case f.syncFailed <- err:
	default:
	}
}

// release syncs and closes the open file, if there is one.
func (f *file) release() (err error) {
	open := f.open
	if open == nil {
		return nil
	}
	f.open = nil
	if f.end > 0 {
		err = open.Sync()
	}
	return errors.Join(err, open.Close())
}

func (f *file) Close() error {
	close(f.closing)
	f.syncer.Wait()
	return f.release()
}
