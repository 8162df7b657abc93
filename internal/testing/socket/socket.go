// Package socket is an HTTP server on loopback that can die and come back.
package socket

import (
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

// Server keeps its address across restarts.
type Server struct {
	Origin string // http://127.0.0.1:PORT

	t       testing.TB
	handler http.Handler

	mu      sync.Mutex
	address string
	stop    func() // nil while stopped
}

// New starts a server, which stops when the test ends.
func New(t testing.TB, handler http.Handler) *Server {
	t.Helper()
	s := &Server{t: t, handler: handler, address: "127.0.0.1:0"}
	s.Start()
	s.Origin = "http://" + s.address
	t.Cleanup(s.Stop)
	return s
}

// Start brings a stopped server back.
func (s *Server) Start() {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	listener, err := net.Listen("tcp", s.address)
	// Another socket may have borrowed the port in the meantime.
	for deadline := time.Now().Add(10 * time.Second); err != nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		listener, err = net.Listen("tcp", s.address)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	server := &http.Server{Handler: s.handler}
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(listener) })
	s.address = listener.Addr().String()
	s.stop = func() {
		server.Close()
		serving.Wait()
	}
}

// Stop closes the socket and every connection, as if the process had been killed.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}
