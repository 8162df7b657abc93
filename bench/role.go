package main

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"time"
)

const anyPort = "127.0.0.1:0"

// roles are the processes around the one that is measured.
func roles() map[string]func(args []string) error {
	return map[string]func([]string) error{
		"upstream":       func(args []string) error { return serve(strings.Join(args, ""), new(upstream).routes()) },
		"upstream-tls":   func(args []string) error { return serveTLS(strings.Join(args, ""), new(upstream).routes()) },
		"upstream-stdio": func([]string) error { return new(upstream).serveLines(os.Stdin, os.Stdout) },
		"model":          func(args []string) error { return serve(strings.Join(args, ""), http.HandlerFunc(complete)) },
	}
}

// pooledTransport never redials under load, and ignores the proxy variables.
func pooledTransport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 2048, IdleConnTimeout: time.Minute, DisableCompression: true}
}

// serve prints its URL, and answers until the process is ended.
func serve(address string, h http.Handler) error {
	address = cmp.Or(address, anyPort)
	if err := checkLoopback("http://" + address); err != nil {
		return err
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", l.Addr())
	return http.Serve(l, h)
}

// serveTLS is serve with a certificate, which it writes to a file.
func serveTLS(certFile string, h http.Handler) error {
	server := httptest.NewTLSServer(h)
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(certFile, cert, 0o600); err != nil {
		return err
	}
	fmt.Println(server.URL)
	select {}
}

func checkLoopback(raw string) error {
	u, err := url.Parse(raw)
	if err == nil && !net.ParseIP(u.Hostname()).IsLoopback() {
		err = fmt.Errorf("%q is not a loopback IP address; the benchmark stays on this machine", u.Host)
	}
	return err
}
