//go:build !unix

package netguard

import "net"

// checkBeforeWrite leaves it to net/http to notice that a peer has hung up.
func checkBeforeWrite(conn net.Conn) net.Conn { return conn }
