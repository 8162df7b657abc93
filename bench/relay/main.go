// Command relay is the benchmark's baseline: a reverse proxy that forwards
// requests without looking at them. It is a program of its own, so that nothing
// of Tamis weighs on its heap.
//
//	relay PORT UPSTREAM_PORT
package main

import (
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"time"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: relay PORT UPSTREAM_PORT")
	}
	target := &url.URL{Scheme: "http", Host: "127.0.0.1:" + os.Args[2]}
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: &http.Transport{MaxIdleConnsPerHost: 2048, IdleConnTimeout: time.Minute, DisableCompression: true},
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a very fast reply closes the body that the transport is still reading.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})))
}
