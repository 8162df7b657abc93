//go:build !unix

package netguard

// Here it is left to net/http to notice that a peer has hung up.
const canPeek = false

func (*checkedConn) peek() (closed, unread bool) { return false, false }

func (*checkedConn) await() {}
