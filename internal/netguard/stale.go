package netguard

import (
	"context"
	"io"
	"net"
	"syscall"
)

// checkBeforeWrite makes conn refuse to write once its peer has hung up.
//
// net/http learns that a kept-alive connection is dead only when its reader is
// next scheduled. A POST written before then is lost, with no telling whether
// it ran. One that was refused here is known to be unsent, and net/http moves
// it to another connection.
func checkBeforeWrite(conn net.Conn) net.Conn {
	if socket, ok := conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			return &checkedConn{Conn: conn, raw: raw}
		}
	}
	return conn
}

type checkedConn struct {
	net.Conn
	raw     syscall.RawConn
	unwatch func() bool // nil unless closeWith was called
}

// closeWith closes c when ctx ends. It must be called before c is used.
func (c *checkedConn) closeWith(ctx context.Context) {
	c.unwatch = context.AfterFunc(ctx, func() { c.Conn.Close() })
}

func (c *checkedConn) Close() error {
	if c.unwatch != nil {
		c.unwatch()
	}
	return c.Conn.Close()
}

func (c *checkedConn) Write(p []byte) (int, error) {
	if c.hungUp() {
		return 0, io.ErrClosedPipe
	}
	return c.Conn.Write(p)
}
