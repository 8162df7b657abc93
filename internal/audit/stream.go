package audit

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stallTimeout is how long the reader of a pipe may hold up a write.
const stallTimeout = 5 * time.Second

// isStream reports whether path is a pipe, a device or another name for a
// descriptor: something that must not be renamed and cannot be read back.
func isStream(path string) bool {
	if path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// stream writes lines to an output that has no size and no past.
type stream struct {
	out  io.Writer
	torn bool // a failed write stopped in the middle of a line
}

func (s *stream) Write(lines []byte) (int, error) {
	data := lines
	if s.torn {
		data = slices.Concat([]byte{'\n'}, lines)
	}
	n, err := s.out.Write(data)
	if n > 0 {
		s.torn = data[n-1] != '\n'
	}
	return min(n, len(lines)), err
}

// Close leaves standard output open, as it belongs to the caller.
func (s *stream) Close() error {
	if d, ok := s.out.(*device); ok && d.open != nil {
		return d.open.Close()
	}
	return nil
}

// device is opened on first use, since a pipe's reader may start after us.
type device struct {
	path string
	open *os.File
}

func (d *device) Write(data []byte) (n int, err error) {
	if d.open == nil {
		// Without O_NONBLOCK, opening a pipe that has no reader would hang.
		if d.open, err = os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND|syscall.O_NONBLOCK, 0); err != nil {
			return 0, err
		}
	}
	_ = d.open.SetWriteDeadline(time.Now().Add(stallTimeout)) // only pipes and terminals have deadlines
	if n, err = d.open.Write(data); err != nil && !os.IsTimeout(err) {
		d.open.Close() // the next reader may have made a new pipe
		d.open = nil
	}
	return n, err
}
