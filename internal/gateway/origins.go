package gateway

import (
	"fmt"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

// Origins normalises origins for [Options.AllowURLs].
func Origins(raw []string) ([]string, error) {
	origins := make([]string, len(raw))
	for i, s := range raw {
		u, err := netguard.ParseURL(s)
		if err != nil {
			return nil, err
		}
		origins[i] = netguard.Origin(u)
		if u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.User != nil {
			return nil, fmt.Errorf("a whole origin is allowed, not one URL on it; write %s", origins[i])
		}
	}
	return origins, nil
}
