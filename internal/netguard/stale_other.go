//go:build !unix

package netguard

// Here it is left to net/http to notice that a peer has hung up.
const canPeek = false

func (*checkedConn) hungUp() bool { return false }

func (*checkedConn) converse(send func(quiet bool) error) error { return send(true) }
