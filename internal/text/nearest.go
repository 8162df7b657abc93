package text

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared keeps the quadratic edit distance cheap on absurdly long names.
const maxCompared = 128

// Nearest returns the candidate that takes the fewest edits to reach from name,
// ignoring case and separators, or "" if there are no candidates.
func Nearest(name string, candidates []string) string {
	name = squash(name)
	best, least := "", 0
	for _, candidate := range candidates {
		if d := levenshtein.ComputeDistance(name, squash(candidate)); best == "" || d < least {
			best, least = candidate, d
		}
	}
	return best
}

// DidYouMean returns a clause to append to an error about name, or "".
func DidYouMean(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

var separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

func squash(s string) string { return separators.Replace(strings.ToLower(Prefix(s, maxCompared))) }
