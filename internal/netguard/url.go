// Package netguard opens the gateway's connections. It compares URLs in one
// normal form, and keeps those that a request names away from private addresses.
package netguard

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// ParseURL reads an absolute http or https URL into normal form. Its errors
// never quote raw, which may hold a key.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil:
		return nil, errors.New("not a valid URL; check its host, port and %-escapes")
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the URL must start with http:// or https://")
	case u.Hostname() == "":
		return nil, errors.New("the URL has no host; write it as https://host/path")
	}
	return normalise(u)
}

// Origin returns scheme://host[:port] in normal form.
func Origin(u *url.URL) string {
	host, err := normalHost(u)
	if err != nil {
		host = strings.ToLower(u.Host)
	}
	return strings.ToLower(u.Scheme) + "://" + host
}

// SameEndpoint reports whether a and b are equal in normal form, apart from a
// trailing slash.
func SameEndpoint(a, b *url.URL) bool {
	a, errA := normalise(a)
	b, errB := normalise(b)
	return errA == nil && errB == nil &&
		a.Scheme == b.Scheme && a.Host == b.Host && a.User.String() == b.User.String() && a.RawQuery == b.RawQuery &&
		strings.TrimSuffix(a.EscapedPath(), "/") == strings.TrimSuffix(b.EscapedPath(), "/")
}

func normalise(u *url.URL) (*url.URL, error) {
	host, err := normalHost(u)
	if err != nil {
		return nil, err
	}
	escaped := normalEscapes(u.EscapedPath())
	path, _ := url.PathUnescape(escaped) // EscapedPath is always well formed
	normal := &url.URL{
		Scheme: strings.ToLower(u.Scheme), User: u.User, Host: host,
		Path: path, RawPath: escaped, RawQuery: normalEscapes(u.RawQuery),
	}
	return normal.ResolveReference(normal), nil // removes dot segments
}

func normalHost(u *url.URL) (string, error) {
	host, err := normalName(u.Hostname())
	if err != nil {
		return "", err
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if u.Port() == "" {
		return host, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("the URL's port must be from 1 to 65535")
	}
	if port == 80 && strings.EqualFold(u.Scheme, "http") || port == 443 && strings.EqualFold(u.Scheme, "https") {
		return host, nil
	}
	return host + ":" + strconv.FormatUint(port, 10), nil
}

func normalName(name string) (string, error) {
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr.Unmap().String(), nil
	}
	// Container names have underscores, and some CDN hosts have "--" in third place.
	profile := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	name, err := profile.ToASCII(strings.ToValidUTF8(name, "\uFFFD")) // which it refuses
	name = strings.TrimRight(name, ".")
	if err != nil || name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unreserved(byte(r)) }) {
		return "", errors.New("the URL's host is not a valid name")
	}
	// Resolvers disagree on 127.1, 0x7f.0.0.1 and 2130706433.
	if _, err := netip.ParseAddr(name); err != nil && isNumber(name[strings.LastIndexByte(name, '.')+1:]) {
		return "", errors.New("the URL's host is an ambiguous IP address; write four decimal numbers, as in 192.0.2.1")
	}
	return name, nil
}

func isNumber(label string) bool {
	if digits, ok := strings.CutPrefix(label, "0x"); ok {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(label, "0123456789") == ""
}

// normalEscapes applies section 6.2.2 of RFC 3986, and escapes what a request
// line cannot carry.
func normalEscapes(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		c, escape := s[i], s[i] <= ' ' || s[i] > '~'
		if c == '%' {
			escape = true
			if n, err := strconv.ParseUint(s[i+1:min(i+3, len(s))], 16, 8); err == nil && i+2 < len(s) {
				c, escape = byte(n), !unreserved(byte(n))
				i += 2
			}
		}
		if escape {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

func unreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}
