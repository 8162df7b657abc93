package oauth

import (
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const redirectPath = "/callback"

// redirect is the loopback address to which the browser brings the issuer's answer (RFC 8252).
type redirect struct {
	url     string
	state   string
	answer  chan url.Values
	server  http.Server
	serving sync.WaitGroup
}

func listenForRedirect(ctx context.Context, port int, state string) (*redirect, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, fmt.Errorf("%w; free the port, or set another oauth.redirect_port", err)
	}
	r := &redirect{url: "http://" + listener.Addr().String() + redirectPath, state: state, answer: make(chan url.Values, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+redirectPath, r.receive)
	r.server.Handler, r.server.ReadHeaderTimeout = mux, requestTimeout
	r.serving.Go(func() { _ = r.server.Serve(listener) }) // it ends with close
	return r, nil
}

// receive ignores a request without the state: any page can make a browser send one.
func (r *redirect) receive(w http.ResponseWriter, req *http.Request) {
	query := req.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(r.state)) != 1 {
		http.Error(w, "This is not the sign-in that Tamis is waiting for. Use the link in the terminal.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, "Tamis has the answer. Close this tab; the terminal has the result.\n") // the answer counts even if the browser has left
	select {
	case r.answer <- query:
	default:
	}
}

func (r *redirect) wait(ctx context.Context) (url.Values, error) {
	select {
	case answer := <-r.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the browser: %w", context.Cause(ctx))
	}
}

// close lets the page go out, but does not wait for a browser's spare connections.
func (r *redirect) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if r.server.Shutdown(ctx) != nil {
		r.server.Close()
	}
	r.serving.Wait()
}
