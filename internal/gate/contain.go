package gate

import (
	"runtime/debug"

	"github.com/tamis-mcp/tamis/internal/fault"
)

// contain, when deferred, turns a panic into *err. Listings and calls work on what
// servers and models wrote, often on goroutines that net/http does not guard,
// where one defect would end the process and every other caller's request.
func (g *Gate) contain(err *error) {
	if cause := recover(); cause != nil {
		g.Logger.Error("a panic was contained", "panic", cause, "stack", string(debug.Stack()))
		*err = &fault.Error{Message: "the outcome is unknown: the gateway met an internal error, and its log has the cause"}
	}
}
