package eventstream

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
			for event := range Read(io.MultiReader(chunked{strings.NewReader(stream), size}, silence), 1<<10) {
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
	for event := range Read(iotest.OneByteReader(strings.NewReader("id: e1\nretry: 500\ndata:\n\n")), 1<<10) {
		last = event
	}
	if last.LastID != "e1" || last.Retry != 500*time.Millisecond {
		t.Errorf("got %+v", last)
	}
}

func TestOversizedEvent(t *testing.T) {
	var err error
	for _, last := range Read(strings.NewReader("data: "+strings.Repeat("x", 10<<10)+"\n\n"), 8<<10) {
		err = last
	}
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// transcript returns each event as type=data, then any error.
func transcript(stream string, size int) (events []string) {
	for event, err := range Read(chunked{strings.NewReader(stream), size}, 1<<20) {
		if err != nil {
			return append(events, err.Error())
		}
		events = append(events, event.Type+"="+string(event.Data))
	}
	return events
}

func TestFraming(t *testing.T) {
	for stream, want := range map[string][]string{
		"\uFEFFdata: a\n\n":                   {"=a"},
		"event: x\ndata: a\n\ndata:  b\n\n":   {"x=a", "= b"},
		"data\ndata\n\n":                      {"=\n"},
		": ping\n\n\n\nother: 1\n\n":          nil,
		"data: a\n: between\r\ndata: b:c\r\r": {"=a\nb:c"},
		"data: a\n\ndata: b\n":                {"=a", "=b"},
		"data: a\n\ndata: cut in the mid":     {"=a", "unexpected EOF"},
	} {
		if got := transcript(stream, 3); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", stream, got, want)
		}
	}
}

func FuzzReadIgnoresChunksAndLineEnds(f *testing.F) {
	f.Add("id: 1\r\ndata: a\rdata\n\r\nevent: b\n", 2)
	f.Fuzz(func(t *testing.T, stream string, size int) {
		got, want := transcript(stream, max(size, 1)), transcript(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream), 1<<20)
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, size := range []int{1 << 20, 10 << 20} {
		stream := "event: message\ndata: " + strings.Repeat("x", size) + "\n\n"
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				for _, err := range Read(chunked{strings.NewReader(stream), 16 << 10}, 32<<20) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
