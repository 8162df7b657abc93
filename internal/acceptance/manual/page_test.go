//go:build unix

package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

// page is a Markdown file, named from the repository's root.
type page struct {
	name, text string
	blocks     []*block
}

// block is a fenced one.
type block struct {
	language, file, text string
	start, end           int // of text, in the page
	taken                bool
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*) *([^\n]*)\n(.*?)^ *```$")

func readPages(t *testing.T) (pages []*page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "examples/*/README.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			p := &page{name: strings.TrimPrefix(path, root+"/"), text: readFile(t, path)}
			for _, at := range fence.FindAllStringSubmatchIndex(p.text, -1) {
				p.blocks = append(p.blocks, &block{
					language: p.text[at[2]:at[3]], file: p.text[at[4]:at[5]], text: p.text[at[6]:at[7]], start: at[6], end: at[7],
				})
			}
			pages = append(pages, p)
		}
	}
	return pages
}

// save writes the page with its blocks as they now are.
func (p *page) save() error {
	text := p.text
	for _, b := range slices.Backward(p.blocks) {
		text = text[:b.start] + b.text + text[b.end:]
	}
	if text == p.text {
		return nil
	}
	return os.WriteFile(filepath.Join(root, p.name), []byte(text), 0o600)
}

var (
	shellLine  = regexp.MustCompile(`(?m)^[^#\n](?:\\\n|"[^"]*"|'[^']*'|.)*`)
	promptLine = regexp.MustCompile(`(?m)^\$ ((?:\\\n|.)*)`)
)

// commands returns those of a sh or console block, each whole if it takes several lines.
func (b *block) commands() (commands []string) {
	if b.language == "sh" {
		return shellLine.FindAllString(b.text, -1)
	}
	for _, line := range promptLine.FindAllStringSubmatch(b.text, -1) {
		commands = append(commands, line[1])
	}
	return commands
}

func (b *block) showsOutput() bool {
	return b.language == "console" && strings.TrimSpace(promptLine.ReplaceAllString(b.text, "")) != ""
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
