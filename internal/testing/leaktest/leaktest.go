// Package leaktest finds the goroutines that a package's tests leave behind.
package leaktest

import (
	"testing"

	"go.uber.org/goleak"
)

// Main runs the tests. It excuses fasthttp's expiry of idle connections, whose
// sleep cannot be cut short.
func Main(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*HostClient).connsCleaner"))
}
