package draft

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Nameless is the label of a server whose address, program or file says nothing of it.
const Nameless = "server"

// Label returns a short name for a server that was given without one: "crm" for
// crm.example.com, "filesystem" for a package called server-filesystem. The
// server's own label is its host, its program or its file.
func Label(s *config.Server) string {
	candidates := []string{s.Label}
	if _, err := netip.ParseAddr(s.Label); err == nil {
		candidates = nil
	} else if s.URL.IsSet() {
		suffix, _ := publicsuffix.PublicSuffix(s.Label)
		candidates = strings.Split(strings.TrimSuffix(s.Label, suffix), ".")
	} else if s.Command.IsSet() {
		candidates = append(programNames(s), s.Label)
	}
	var label string
	for _, candidate := range candidates {
		label = cmp.Or(label, telling(candidate))
	}
	return cmp.Or(label, Nameless)
}

// Subject returns a label for a server that is [Nameless]: the kind of object
// that its tools' names mention most, such as "contacts".
func Subject(published *catalog.Catalog) string {
	label, most := Nameless, 0
	mentions := map[*lexicon.Object]int{}
	for _, name := range published.Names() {
		for _, word := range text.Identifier(name) {
			entry := lexicon.Lookup(word.Text).In(lexicon.English)
			if !namesASubject(entry) {
				continue
			}
			if mentions[entry.Object]++; mentions[entry.Object] > most {
				label, most = word.Text, mentions[entry.Object]
				if !entry.Plural {
					label = lexicon.Pluralise(label, lexicon.English)
				}
			}
		}
	}
	return label
}

func namesASubject(word lexicon.Entry) bool {
	verb := word.Verbs[lexicon.English]
	return word.Object != nil && !word.Object.Is(lexicon.Generic|lexicon.Facet) && (verb.Action == nil || verb.Ambiguity == lexicon.MostlyNoun)
}

// programNames returns the names in what a runner such as npx runs, which are not secret.
func programNames(s *config.Server) []string {
	if telling(s.Label) != "" {
		return nil
	}
	for _, arg := range conceal.New(nil).Args(s) {
		if arg == "" || strings.HasPrefix(arg, "-") || strings.ContainsAny(arg, "$=") || arg == strings.ToUpper(arg) || telling(arg) == "" {
			continue
		}
		path := strings.Split(filepath.ToSlash(arg), "/")
		last := &path[len(path)-1]
		*last = (*last)[:strings.IndexAny(*last+"@", "@:.")] // less a version or an extension
		slices.Reverse(path)
		return path
	}
	return nil
}

// telling returns the words of a name that many servers do not share.
func telling(name string) string {
	common := strings.Fields("mcp server api www app main index dist build src tools list modelcontextprotocol " +
		"npx bunx pnpm yarn npm node deno bun uv uvx pipx python python3 docker podman go run exec dlx cmd sh bash")
	var words []string
	for _, word := range text.Words(name) {
		if !slices.Contains(common, word.Text) {
			words = append(words, word.Text)
		}
	}
	return strings.Join(words, "-")
}
