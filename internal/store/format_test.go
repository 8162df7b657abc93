package store

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/convo"
)

// firstFormat returns a response as format 1 stored it. The file never changes.
func firstFormat(t testing.TB) ([]byte, *convo.Response) {
	t.Helper()
	body, err := os.ReadFile("testdata/response-v1.json")
	must(t, err)
	r, err := decode(body)
	must(t, err)
	return bytes.TrimSpace(body), r
}

func TestFormatOneOpensWithNothingLost(t *testing.T) {
	body, r := firstFormat(t)
	again, err := encode(r)
	must(t, err)
	if !bytes.Equal(again, body) {
		t.Errorf("read and written again, it is\n%s\nwant\n%s", again, body)
	}
}

func TestUnreadableResponsesSayWhy(t *testing.T) {
	for body, want := range map[string]string{
		`{"version":2,"response":["another shape"]}`: "upgrade Tamis",
		`{"version":1,"response":{"id":`:             "damaged",
		`{}`:                                         "damaged",
	} {
		if _, err := decode([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("decode(%s) = %v, want %q", body, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := encode(turn("r1", "r0"))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, body []byte) {
		if r, err := decode(body); (r == nil) == (err == nil) {
			t.Fatalf("got %v and %v", r, err)
		}
	})
}
