//go:build unix

package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/cli"
)

func TestEveryCheckHasAnExample(t *testing.T) {
	page := readFile(t, root+"/docs/checks.md")
	for _, c := range check.All() {
		if !strings.Contains(page, "["+c.Name+"]\n") || !regexp.MustCompile("`"+c.Name+"`\\S+ \\| "+string(c.Severity)).MatchString(page) {
			t.Errorf("the page lacks an example of %s, or its severity", c.Name)
		}
	}
}

func TestEveryCommandAndFlagExists(t *testing.T) {
	mention := regexp.MustCompile("(?m)(?:^|\\$ |`|=\\S+ )(?:\\./)?tamis ([a-z]+)([^`|#\n]*)")
	flag := regexp.MustCompile(`--[a-z-]+`)
	for _, p := range readPages(t) {
		for _, use := range mention.FindAllStringSubmatch(p.text, -1) {
			var help strings.Builder
			if cli.Main(t.Context(), []string{use[1], "--help"}, cli.Env{Stdout: &help, Stderr: &help}) != 0 {
				t.Errorf("%s: there is no command %s", p.name, use[1])
			}
			own, _, _ := strings.Cut(use[2], " -- ")
			for _, name := range flag.FindAllString(own, -1) {
				if !strings.Contains(help.String(), name+" ") {
					t.Errorf("%s: tamis %s has no %s", p.name, use[1], name)
				}
			}
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	punctuation := regexp.MustCompile(`[^\w#\n -]`)
	for _, p := range readPages(t) {
		for _, found := range link.FindAllStringSubmatch(p.text, -1) {
			target, anchor := filepath.Join(root, p.name), found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(target), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.name, err)
			} else if anchor != "" {
				anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(readFile(t, target)), ""), " ", "-")
				if !strings.Contains(anchors, "#-"+anchor+"\n") {
					t.Errorf("%s: %s has no heading for #%s", p.name, found[1], anchor)
				}
			}
		}
	}
}
