package gate

import (
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/tamis-mcp/tamis/internal/policy"
)

// maxDecodings is how many layers of percent-encoding a URI may have.
const maxDecodings = 4

// admitsURI reports whether an opening admits a URI, however its server reads
// it. A glob judges the text, but a server decodes and resolves it first.
func admitsURI(opening policy.Opening, uri string) bool {
	if opening.IsAll() {
		return true
	}
	if !opening.Admits(uri) || climbs(uri) {
		return false
	}
	// A server may drop the fragment or the query, so "secret.key?.md" must not
	// pass for "*.md". A mark that cannot be doubled is the pattern's own.
	for _, mark := range []string{"#", "?"} {
		before, after, found := strings.Cut(uri, mark)
		if found && opening.Admits(before+mark+mark+after) && !opening.Admits(before) {
			return false
		}
	}
	return true
}

// climbs reports whether any reading of a URI has a dot segment, or a path that
// starts afresh: decoded more than once, or with backslashes for slashes.
func climbs(uri string) bool {
	decoded, ok := decodeFully(uri)
	if !ok || strings.ContainsFunc(decoded, unicode.IsControl) {
		return true
	}
	decoded = strings.ReplaceAll(decoded, `\`, "/")
	if strings.Contains(strings.NewReplacer(":///", ":", "://", ":").Replace(decoded), "//") {
		return true
	}
	for segment := range strings.FieldsFuncSeq(decoded, func(r rune) bool { return strings.ContainsRune("/:?#;&=", r) }) {
		if strings.Contains(segment, ".") && strings.Trim(segment, ". ") == "" { // Windows ignores trailing spaces
			return true
		}
	}
	return false
}

func decodeFully(uri string) (string, bool) {
	for range maxDecodings + 1 {
		decoded := norm.NFKC.String(unescape(uri))
		if decoded == uri {
			return uri, utf8.ValidString(uri)
		}
		uri = decoded
	}
	return "", false
}

// unescape decodes percent escapes. Unlike url.PathUnescape, and like most
// servers, it passes over a malformed one and decodes the rest.
func unescape(s string) string {
	parts := strings.Split(s, "%")
	out := []byte(parts[0])
	for _, part := range parts[1:] {
		if b, _ := hex.DecodeString(part[:min(2, len(part))]); len(b) == 1 {
			out = append(append(out, b[0]), part[2:]...)
		} else {
			out = append(append(out, '%'), part...)
		}
	}
	return string(out)
}
