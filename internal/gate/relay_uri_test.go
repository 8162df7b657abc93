package gate

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func openingOf(globs ...string) policy.Opening {
	list := policy.Only(globs...)
	return policy.Everything(new(catalog.Catalog)).Narrow(&policy.Scope{Resources: &list}).Resources
}

func TestURICannotLeaveItsGlob(t *testing.T) {
	opening := openingOf("file:///docs/*", "file:///notes/*.md", "db://rows?table=*", "web://fetch/*")
	for _, uri := range []string{
		"file:///docs/a.txt", "file:///docs/.hidden/a..b", "file:///docs/caf%C3%A9%20100%", "file:///docs/a?page=2#top", "file:///docs/{path}{?page}",
		"file:///notes/C%23.md", "db://rows?table=users", "web://fetch/https://example.com/a",
	} {
		if !admitsURI(opening, uri) {
			t.Errorf("%s is refused", uri)
		}
	}
	for _, uri := range []string{
		"file:///etc/passwd", "file:///docs/../etc", "file:///docs/..", "file:///docs/./a", `file:///docs/..\etc`, "file:///docs/.. /etc",
		"file:///docs/%2e%2E/etc", "file:///docs/..%2Fetc", "file:///docs/%252e%252e/etc", "file:///docs/%zz/%2e%2e/%2e%2e", "file:///docs/..%5cetc",
		"file:///docs/%25252525252e", "file:///docs/%c0%ae%c0%ae/etc", "file:///docs/．．/etc", "file:///docs/.\t./etc", "file:///docs/..;/etc",
		"file:///docs/..?a", "file:///docs//etc/passwd", "file:///docs/%2Fetc", "db://rows?table=../etc",
		"file:///notes/key.pem#.md", "file:///notes/key.pem?.md", "file:///notes/key.pem%00.md", "file:///notes/key.pem{?.md",
	} {
		if admitsURI(opening, uri) {
			t.Errorf("%s is admitted", uri)
		}
	}
}

func FuzzAdmittedURIResolvesWithinItsGlob(f *testing.F) {
	for _, seed := range []string{"a.md", "../a.md", "%2e%2e/a.md", "a?.md", "a/b#.md"} {
		f.Add(seed)
	}
	opening := openingOf("file:///docs/*.md")
	f.Fuzz(func(t *testing.T, rest string) {
		u, err := url.Parse("file:///docs/" + rest)
		if err != nil || !admitsURI(opening, "file:///docs/"+rest) {
			return
		}
		if resolved := path.Clean(u.Path); !strings.HasPrefix(resolved, "/docs/") || !strings.HasSuffix(resolved, ".md") {
			t.Errorf("%q is admitted, and resolves to %q", rest, resolved)
		}
	})
}
