package responses

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentStreamIsKeptAliveUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := httptest.NewRecorder()
		source := &eventSource{w: w, r: new(http.Request)}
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
		source := &eventSource{w: w, r: new(http.Request)}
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
