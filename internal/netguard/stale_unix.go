//go:build unix

package netguard

import (
	"errors"
	"syscall"
)

const canPeek = true

// peek tells, without waiting, whether the peer has hung up or has sent something.
func (c *checkedConn) peek() (closed, unread bool) {
	_ = c.raw.Control(func(fd uintptr) { closed, unread = peek(fd) }) // if that fails, so will the write
	return closed, unread
}

// await waits until a read is likely to return at once. Unlike a read, it needs no buffer.
func (c *checkedConn) await() {
	woken := false
	_ = c.raw.Read(func(fd uintptr) bool { // if that fails, so will the read
		if woken {
			return true
		}
		woken = true
		closed, unread := peek(fd)
		return closed || unread
	})
}

func peek(fd uintptr) (closed, unread bool) {
	var one [1]byte
	n, _, err := syscall.Recvfrom(int(fd), one[:], syscall.MSG_PEEK) // Go's sockets never block
	return n <= 0 && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR), n > 0
}
