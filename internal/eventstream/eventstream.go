// Package eventstream reads server-sent events. An event may hold a whole result,
// so each byte is searched once, and each event is one allocation.
package eventstream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"sync"
	"time"
)

// ErrTooLarge is wrapped by the error for an event past the reader's limit.
var ErrTooLarge = errors.New("an event is too large")

// Event is one server-sent event.
type Event struct {
	Type string
	Data []byte

	// The latest of each in the stream so far, for resuming it.
	LastID string
	Retry  time.Duration
}

// Read yields each event as soon as it has ended, none of more than limit bytes.
// An error is the last. The last event needs no blank line, but whole lines.
func Read(stream io.Reader, limit int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		r := &reader{in: inputs.Get().(*bufio.Reader), limit: limit}
		r.in.Reset(stream)
		defer func() {
			r.in.Reset(nil)
			inputs.Put(r.in)
		}()
		for {
			event, err := r.next()
			if err == io.EOF || !yield(event, err) || err != nil { //nolint:errorlint // a failure that wraps EOF is no clean end
				return
			}
		}
	}
}

// maxPooled keeps the largest buffers out of the pool, where they would count as
// live, and so put off the very collection that frees them.
const maxPooled = 4 << 20

var (
	inputs  = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

type reader struct {
	in      *bufio.Reader
	limit   int64
	begun   bool // past the first line, which may have a byte order mark
	afterCR bool // a line feed now is the rest of a line end
	event   Event
}

func (r *reader) next() (Event, error) {
	if _, err := r.in.Peek(1); err != nil { // a quiet stream holds no buffer
		return Event{}, err
	}
	// It has the event's data so far, then the line that is being read.
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Cap() <= maxPooled {
			buffers.Put(buffer)
		}
	}()
	buffer.Reset()
	r.event.Type = ""
	for fields := 0; ; {
		data := buffer.Len()
		line, err := r.appendLine(buffer)
		if err != nil && (err != io.EOF || fields == 0) { //nolint:errorlint // as in Read
			return Event{}, err
		}
		if len(line) == 0 && fields > 0 {
			event := r.event
			event.Data = bytes.Clone(bytes.TrimSuffix(buffer.Bytes(), []byte("\n")))
			return event, nil
		}
		buffer.Truncate(data)
		if r.readField(line, buffer) {
			fields++
		}
	}
}

// readField reports whether the line is one that means something.
func (r *reader) readField(line []byte, data *bytes.Buffer) bool {
	if !r.begun {
		line, r.begun = bytes.TrimPrefix(line, []byte("\uFEFF")), true
	}
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		data.Write(value)
		data.WriteByte('\n')
	case "event":
		r.event.Type = string(value)
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			r.event.LastID = string(value)
		}
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
			r.event.Retry = time.Duration(ms) * time.Millisecond
		}
	default:
		return false
	}
	return true
}

// appendLine returns the part of buffer that it has added, which lacks the line end.
func (r *reader) appendLine(buffer *bytes.Buffer) ([]byte, error) {
	for start := buffer.Len(); ; {
		if _, err := r.in.Peek(1); err == io.EOF && buffer.Len() > start {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		// Neither Peek nor Discard can fail on what is buffered.
		arrived, _ := r.in.Peek(r.in.Buffered())
		part, end := cutLine(arrived)
		_, _ = r.in.Discard(min(len(part)+1, len(arrived)))
		leftover := r.afterCR && arrived[0] == '\n'
		r.afterCR = end == '\r'
		if int64(buffer.Len()+len(part)) > r.limit {
			return nil, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, r.limit)
		}
		if buffer.Write(part); end != 0 && !leftover {
			return buffer.Bytes()[start:], nil
		}
	}
}

// cutLine returns what comes before the first line end, and that byte, or 0.
func cutLine(b []byte) (part []byte, end byte) {
	for _, c := range []byte{'\n', '\r'} {
		if i := bytes.IndexByte(b, c); i >= 0 {
			b, end = b[:i], c
		}
	}
	return b, end
}
