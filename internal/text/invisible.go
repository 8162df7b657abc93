package text

import (
	"unicode"
	"unicode/utf8"
)

// IsInvisible reports whether a model would read r where a person sees nothing.
// Ordinary white space is not counted.
func IsInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
