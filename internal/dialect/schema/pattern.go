package schema

import (
	"regexp/syntax"
	"strings"
)

// isSimple reports whether a pattern means the same to a provider that matches
// it against the whole string, and that lacks lookaround, backreferences, word
// boundaries, Unicode classes and flags.
func isSimple(pattern string) bool {
	for i := 0; i+1 < len(pattern); i++ {
		if strings.HasPrefix(pattern[i:], "(?") && !strings.HasPrefix(pattern[i:], "(?:") {
			return false
		}
		if pattern[i] == '\\' {
			if i++; strings.IndexByte("bBpPkAzZ123456789", pattern[i]) >= 0 {
				return false
			}
		}
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && isAnchored(parsed, syntax.OpBeginText) && isAnchored(parsed, syntax.OpEndText)
}

// isAnchored reports whether every match of re meets the given end of the text.
func isAnchored(re *syntax.Regexp, end syntax.Op) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		if end == syntax.OpBeginText {
			return isAnchored(re.Sub[0], end)
		}
		return isAnchored(re.Sub[len(re.Sub)-1], end)
	case syntax.OpAlternate:
		for _, alternative := range re.Sub {
			if !isAnchored(alternative, end) {
				return false
			}
		}
		return true
	default:
		return re.Op == end
	}
}
