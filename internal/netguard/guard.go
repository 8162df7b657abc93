package netguard

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"syscall"

	"code.dny.dev/ssrf"
)

// ErrPrivate is the refusal of an address that is not on the public internet.
var ErrPrivate = errors.New("the address is not public")

var guardian = sync.OnceValue(func() *ssrf.Guardian { return ssrf.New() })

// CheckHost refuses a URL whose host is plainly not public. It does not
// resolve names: a guarded client checks what they resolve to as it dials.
func CheckHost(u *url.URL) error {
	name, err := normalName(u.Hostname())
	if err != nil {
		return errors.Join(ErrPrivate, err)
	}
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return ErrPrivate
	}
	if addr, err := netip.ParseAddr(name); err == nil {
		return checkAddr(addr)
	}
	return nil
}

// checkDial runs after DNS, on the very address about to be dialled.
func checkDial(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return ErrPrivate
	}
	return checkAddr(target.Addr())
}

func checkAddr(addr netip.Addr) error {
	// On an IPv6-only network, public IPv4 hosts resolve into this prefix.
	if ssrf.IPv6NAT64Prefix.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if guardian().SafeAddr(addr.Unmap()) != nil {
		return ErrPrivate
	}
	return nil
}
