package dialect

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
)

// IsMedia reports whether p is an image or a file.
func IsMedia(p convo.Part) bool { return p.Kind == convo.Image || p.Kind == convo.File }

// HasMedia reports whether any part is.
func HasMedia(parts []convo.Part) bool { return slices.ContainsFunc(parts, IsMedia) }

// Inline splits a base64 data: URL into its bare media type and its data.
func Inline(url string) (mediaType, base64 string, ok bool) {
	rest, isData := strings.CutPrefix(url, "data:")
	if !isData {
		return "", "", false
	}
	header, base64, _ := strings.Cut(rest, ",")
	mediaType, _, _ = strings.Cut(header, ";")
	return strings.ToLower(mediaType), base64, strings.HasSuffix(header, ";base64")
}
