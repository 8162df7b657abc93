package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/cli"
	"github.com/tamis-mcp/tamis/internal/config"
)

// runIn runs tamis in the working folder with only these variables, and returns both of its streams as one.
func runIn(t *testing.T, variables map[string]string, args ...string) (output string, status int) {
	t.Helper()
	var out strings.Builder
	lookup := func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}
	status = cli.Main(t.Context(), args, cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, LookupEnv: lookup})
	return out.String(), status
}

// play goes through a page from the top: a block with a file's name writes that file,
// and a console block runs its commands.
func play(t *testing.T, name string) string {
	path, _ := filepath.Abs("../../" + name)
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	crm, _ := os.ReadFile("../describe/testdata/crm.json")
	t.Chdir(t.TempDir())
	os.WriteFile("crm.json", crm, 0o600)

	block := regexp.MustCompile("(?s)```(\\w+) ?(\\S*)\n(.*?)```")
	played := block.ReplaceAllStringFunc(string(page), func(whole string) string {
		parts := block.FindStringSubmatch(whole)
		if file := parts[2]; file != "" {
			os.WriteFile(file, []byte(parts[3]), 0o600)
			return whole
		}
		if parts[1] != "console" {
			return whole
		}
		session := "```console\n"
		for line := range strings.Lines(parts[3]) {
			if args, ok := strings.CutPrefix(line, "$ tamis "); ok {
				output, _ := runIn(t, nil, strings.Fields(args)...)
				session += line + output
			} else if file, ok := strings.CutPrefix(line, "$ cat "); ok {
				content, _ := os.ReadFile(strings.TrimSpace(file))
				session += line + string(content)
			}
		}
		return session + "```"
	})
	if *update {
		os.WriteFile(path, []byte(played), 0o600)
	} else if diff := cmp.Diff(string(page), played); diff != "" {
		t.Errorf("%s is out of date; run this test with -update:\n%s", name, diff)
	}
	return played
}

func TestReadmeShowsRealOutput(t *testing.T) {
	if !strings.Contains(play(t, "README.md"), "[overpromise]") {
		t.Error("its example finds nothing")
	}
}

func TestChecksPageShowsRealOutput(t *testing.T) {
	played := play(t, "docs/checks.md")
	for _, c := range check.All() {
		if !strings.Contains(played, "["+c.Name+"]\n") || !regexp.MustCompile("`"+c.Name+"`\\S+ \\| "+string(c.Severity)).MatchString(played) {
			t.Errorf("the page lacks an example of %s, or its severity", c.Name)
		}
	}
}

// eachPage visits the README and every page of the manual.
func eachPage(t *testing.T, visit func(path, page string)) {
	paths, _ := filepath.Glob("../../docs/*.md")
	examples, _ := filepath.Glob("../../examples/*/README.md")
	for _, path := range append(append(paths, examples...), "../../README.md", "../../SECURITY.md", "../../examples/README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		visit(path, string(page))
	}
}

func TestEveryConfigInTheDocsLoads(t *testing.T) {
	eachPage(t, func(path, page string) {
		for _, block := range regexp.MustCompile("(?s)```yaml[^\n]*\n(.*?)```").FindAllStringSubmatch(page, -1) {
			if !regexp.MustCompile(`(?m)^(servers|models|audit|limits|database_url|embeddings):`).MatchString(block[1]) {
				continue // a fragment, or another program's file
			}
			if _, err := config.Parse("tamis.yaml", []byte(block[1]), func(string) (string, bool) { return "", false }); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	})
}

func TestEveryCommandAndFlagInTheDocsExists(t *testing.T) {
	line := regexp.MustCompile("(?m)(?:^|\\$ |`|=\\S+ )(?:\\./)?tamis ([a-z]+)([^`|#\n]*)")
	eachPage(t, func(path, page string) {
		for _, use := range line.FindAllStringSubmatch(page, -1) {
			help, status := runIn(t, nil, use[1], "--help")
			own, _, _ := strings.Cut(use[2], " -- ")
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(own, -1) {
				if !strings.Contains(help, flag+" ") {
					status = 1
				}
			}
			if status != 0 {
				t.Errorf("%s: %s", path, use[0])
			}
		}
	})
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	eachPage(t, func(path, page string) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			content, _ := os.ReadFile(target)
			anchors := regexp.MustCompile(`[^\w#\n -]`).ReplaceAllString(strings.ToLower(string(content)), "")
			if _, err := os.Stat(target); err != nil || link[2] != "" && !strings.Contains(strings.ReplaceAll(anchors, " ", "-"), "#-"+link[2]+"\n") {
				t.Errorf("%s: %s", path, link[0])
			}
		}
	})
}
