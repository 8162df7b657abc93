package mcpwire

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// chunked returns at most size bytes from each read, as a network does.
type chunked struct {
	io.Reader
	size int
}

func (c chunked) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), c.size)]) }

func TestEventsAreYieldedAsSoonAsTheyEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		stream := strings.ReplaceAll(": still here\n\nevent: message\ndata:{\"a\":\ndata: 1}\n\n", "\n", end)
		for size := 1; size <= len(stream); size++ {
			// The failure stands for a server that says nothing more.
			silence := readerFunc(func([]byte) (int, error) {
				t.Errorf("%q in reads of %d: read past the event", end, size)
				return 0, io.EOF
			})
			var got string
			for event := range ReadEvents(io.MultiReader(chunked{strings.NewReader(stream), size}, silence), 1<<10) {
				got = event.Type + string(event.Data)
				break
			}
			if got != "message{\"a\":\n1}" {
				t.Errorf("%q in reads of %d: got %q", end, size, got)
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestEventsCarryWhatResumingNeeds(t *testing.T) {
	var last Event
	for event := range ReadEvents(iotest.OneByteReader(strings.NewReader("id: e1\nretry: 500\ndata:\n\n")), 1<<10) {
		last = event
	}
	if last.LastID != "e1" || last.Retry != 500*time.Millisecond {
		t.Errorf("got %+v", last)
	}
}

func TestOversizedEvent(t *testing.T) {
	var err error
	for _, last := range ReadEvents(strings.NewReader("data: "+strings.Repeat("x", 10<<10)+"\n\n"), 8<<10) {
		err = last
	}
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestReadingGoesOnAfterAnOversizedLine(t *testing.T) {
	fits := strings.Repeat("y", 100<<10)
	var got []string
	for line, err := range ReadLines(strings.NewReader("a\r\n\n<"+strings.Repeat("x", 1<<20)+">\n"+fits+"\nlast"), int64(len(fits))) {
		if errors.Is(err, ErrTooLarge) && len(line) < 1<<18 {
			line = []byte{line[0], line[len(line)-1]}
		}
		got = append(got, string(line))
	}
	if !slices.Equal(got, []string{"a", "<>", fits, "last"}) {
		t.Errorf("got %.20q", got)
	}
}

func FuzzReadLines(f *testing.F) {
	f.Add("a\r\n\n b \nc", 2)
	f.Fuzz(func(t *testing.T, stream string, size int) {
		var got, want []string
		for line := range ReadLines(chunked{strings.NewReader(stream), max(size, 1)}, 1<<30) {
			got = append(got, string(line))
		}
		for line := range strings.Lines(stream) {
			if line = strings.TrimSpace(line); line != "" {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkReadEvents(b *testing.B) {
	for _, size := range []int{1 << 20, 10 << 20} {
		stream := "event: message\ndata: " + strings.Repeat("x", size) + "\n\n"
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				for _, err := range ReadEvents(chunked{strings.NewReader(stream), 16 << 10}, 32<<20) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
