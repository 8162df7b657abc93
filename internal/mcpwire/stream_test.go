package mcpwire

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// chunked returns at most size bytes from each read, as a network does.
type chunked struct {
	io.Reader
	size int
}

func (c chunked) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), c.size)]) }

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

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestAnEndlessLineIsGivenUp(t *testing.T) {
	var errs []error
	for _, err := range ReadLines(zeros{}, 100) {
		errs = append(errs, err)
	}
	if len(errs) != 1 || !errors.Is(errs[0], ErrEndlessLine) {
		t.Errorf("got %v", errs)
	}
}
