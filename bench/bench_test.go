package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// A gateway that answers wrongly, and so perhaps cheaply, must get no figure.
func TestOnlyRightRepliesCount(t *testing.T) {
	for name, c := range map[string]struct {
		job      job
		from, to string // what a faulty gateway changes in a reply
	}{
		"another token":  {echo(false, 0), "tok-1-1", "tok-1-2"},
		"a changed word": {fetch("prose", 1000), "lazy", "idle"},
		"a lost record":  {fetch("records", 1000), `"records":[{"id":4711`, `"records":[{"id":0`},
		"a lost tool":    {list(defaultTools), `"tools":[`, `"tools":[],"all":[`},
	} {
		for _, faulty := range []bool{false, true} {
			routes := new(upstream).routes()
			gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				reply := httptest.NewRecorder()
				routes.ServeHTTP(reply, r)
				body, _ := io.ReadAll(reply.Body)
				if faulty {
					body = bytes.Replace(body, []byte(c.from), []byte(c.to), 1)
				}
				w.Write(body)
			}))
			s := newSubject("peer")
			s.mcp = gateway.URL + "/mcp"
			send, err := c.job(s)
			if err == nil {
				_, err = send("tok-1-1")
			}
			if (err != nil) != faulty {
				t.Errorf("%s, faulty %t: got %v", name, faulty, err)
			}
			gateway.Close()
		}
	}
}

func TestOnlyLoopbackURLsAreTaken(t *testing.T) {
	for raw, want := range map[string]bool{"http://127.0.0.1:1/mcp": true, "http://[::1]/": true, "http://192.0.2.1/": false, "http://example.invalid/": false, "http://:80": false} {
		if err := checkLoopback(raw); (err == nil) != want {
			t.Errorf("%s: got %v", raw, err)
		}
	}
}
