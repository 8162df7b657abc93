//go:build unix

package netguard

import (
	"cmp"
	"errors"
	"syscall"
)

const canPeek = true

func (c *checkedConn) hungUp() (closed bool) {
	_ = c.raw.Control(func(fd uintptr) { closed, _ = peek(fd) }) // if that fails, so will the write
	return closed
}

// converse tells send whether the peer has neither hung up nor sent anything, then waits
// until a read is likely to return at once. Sending from within the wait saves the
// read that would find nothing yet.
func (c *checkedConn) converse(send func(quiet bool) error) (err error) {
	woken := false
	failed := c.raw.Read(func(fd uintptr) (done bool) {
		if woken {
			return true
		}
		closed, unread := peek(fd)
		woken, err = true, send(!closed && !unread)
		return err != nil || closed || unread // what came before the wait would not end it
	})
	return cmp.Or(err, failed)
}

// peek tells, without waiting, whether the peer has hung up or has sent something.
func peek(fd uintptr) (closed, unread bool) {
	var one [1]byte
	n, _, err := syscall.Recvfrom(int(fd), one[:], syscall.MSG_PEEK) // Go's sockets never block
	return n <= 0 && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR), n > 0
}
