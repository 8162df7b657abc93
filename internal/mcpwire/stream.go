package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
)

// ErrTooLarge is wrapped by the error for a message past its reader's limit.
var ErrTooLarge = errors.New("message too large")

// ErrEndlessLine is wrapped by the error of a reader that has given up skipping a line.
var ErrEndlessLine = errors.New("a line has not ended")

const maxSkipped = 256 << 20

// TooLarge returns the error for a message of more than limit bytes.
func TooLarge(limit int64) error { return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit) }

// ReadLines yields the lines of a stdio stream that are not blank, each in
// memory of its own. A line over the limit yields its two ends, where a message
// has its id, with [ErrTooLarge], and reading can go on. Any other error is the last.
func ReadLines(r io.Reader, limit int64) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(r, 32<<10)
		for {
			line, size, err := readLine(reader, limit)
			var lineErr error
			if size > limit {
				lineErr = TooLarge(limit)
			}
			if line = bytes.TrimSpace(line); len(line) > 0 && !yield(line, lineErr) {
				return
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

func readLine(reader *bufio.Reader, limit int64) (line []byte, size int64, err error) {
	var parts [][]byte
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = reader.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		if size += int64(len(part)); size > limit && len(parts) > 2 {
			parts = append(parts[:1], parts[len(parts)-1])
		}
		if size-limit > maxSkipped {
			return nil, size, fmt.Errorf("%w, %d MiB past the limit of %d bytes", ErrEndlessLine, maxSkipped>>20, limit)
		}
		parts = append(parts, bytes.Clone(part))
	}
	if len(parts) == 1 {
		return parts[0], size, err
	}
	return bytes.Join(parts, nil), size, err
}

// SetEventHeaders marks a response as an event stream that must not be buffered.
func SetEventHeaders(h http.Header) {
	h.Set("Content-Type", "text/event-stream")
	h.Set("Cache-Control", "no-cache")
	h.Set("X-Accel-Buffering", "no")
}

// WriteEvent writes m as a server-sent event. It does not flush.
func WriteEvent(w io.Writer, m Message) error { return m.write(w, "event: message\ndata: ", "}\n\n") }
