package suggest

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

// commentedSecret is a credential that someone has commented out: a setting named like one, or a URL.
var commentedSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(#|(^|\s)//).*(://|(token|key|secret|password|authorization|args|env)\w*"? *[:=] *"?[^\s$"]|bearer +[^\s$])`)
})

// secretLines returns the numbers of a config's lines that may hold a secret. They
// are counted by line feeds, as in a diff; YAML's own count takes in other breaks.
func secretLines(name string, data []byte) (map[int]bool, error) {
	src, err := source.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var feeds []int
	for i, b := range data {
		if b == '\n' {
			feeds = append(feeds, i)
		}
	}
	lineOf := func(offset int) int { return 1 + sort.SearchInts(feeds, offset) }
	lines := map[int]bool{}
	var mark func(*syntax.Node)
	mark = func(n *syntax.Node) {
		for _, child := range n.Children {
			mark(child)
		}
		if n.IsScalar() && !conceal.Harmless(n.Text) {
			written, _ := src.Value(n)
			start := src.Offset(n.At)
			for line := lineOf(start); line <= lineOf(max(start, written.Content.End)); line++ {
				lines[line] = true
			}
		}
	}
	for _, n := range sensitive(src.Root) {
		mark(n)
	}
	for i, line := range strings.Split(src.Text, "\n") {
		lines[i+1] = lines[i+1] || commentedSecret().MatchString(line)
	}
	return lines, nil
}

// sensitive returns the settings that can hold secrets, and the anchors, which can hold anything.
func sensitive(root *syntax.Node) []*syntax.Node {
	keys := strings.Fields("server_url authorization headers extra_headers oauth args env base_url api_key database_url")
	holders := slices.Concat(root.Get("servers").Members(), root.Get("models").Members(), []*syntax.Node{root, root.Get("embeddings")})
	var settings []*syntax.Node
	for _, holder := range holders {
		for _, n := range holder.Members() {
			if slices.Contains(keys, n.Key) || strings.HasPrefix(n.Key, "x-") || n.Key == "command" && strings.Contains(n.Text, " ") {
				settings = append(settings, n)
			}
		}
	}
	return settings
}
