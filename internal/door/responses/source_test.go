package responses

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentStreamIsKeptAliveUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := httptest.NewRecorder()
		source := &eventSource{w: w}
		source.send([]byte("a\n\n"), false)
		time.Sleep(keepAliveInterval - time.Second)
		source.send([]byte("b\n\n"), false)
		time.Sleep(2*keepAliveInterval + time.Second)
		source.sendLast([]byte("c\n\n"))
		time.Sleep(2 * keepAliveInterval)
		if got, want := w.Body.String(), "a\n\nb\n\n: keep-alive\n\n: keep-alive\n\nc\n\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// flushes marks each flush in the body.
type flushes struct{ *httptest.ResponseRecorder }

func (f flushes) Flush() { f.Body.WriteString("|") }

func TestEventsThatComeTogetherShareAFlushAndNoneWaitsForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := flushes{httptest.NewRecorder()}
		source := &eventSource{w: w}
		for _, event := range "abCde" {
			source.send([]byte{byte(event)}, event == 'C')
		}
		time.Sleep(gatherTime)
		synctest.Wait()
		w.Body.WriteString(" ")
		time.Sleep(gatherTime)
		source.send([]byte("f"), false)
		source.send([]byte("g"), false)
		source.sendLast([]byte("h"))
		if got, want := w.Body.String(), "a|bC|de| f|gh"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// slowClient reads a fixed number of bytes a second, and honours deadlines as a socket does.
type slowClient struct {
	http.ResponseWriter
	rate     int
	deadline time.Time
}

func (c *slowClient) SetWriteDeadline(t time.Time) error {
	c.deadline = t
	return nil
}

func (c *slowClient) Write(p []byte) (int, error) {
	needed := time.Duration(len(p)/c.rate) * time.Second
	if !c.deadline.IsZero() && needed > time.Until(c.deadline) {
		time.Sleep(time.Until(c.deadline))
		return 0, os.ErrDeadlineExceeded
	}
	time.Sleep(needed)
	return len(p), nil
}

func TestOnlyAClientThatStopsReadingIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		large := make([]byte, 8<<20)
		if err := write(&slowClient{rate: 10 << 10}, large); err != nil {
			t.Errorf("a slow reader: %v", err)
		}
		start := time.Now()
		if err := write(&slowClient{rate: 1}, large); err == nil || time.Since(start) != writeTimeout {
			t.Errorf("a stalled reader: %v after %v", err, time.Since(start))
		}
	})
}
