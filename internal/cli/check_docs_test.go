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

// The page is played from the top: a block with a file's name writes that file,
// and a console block runs its commands.
func TestChecksPageShowsRealOutput(t *testing.T) {
	path, _ := filepath.Abs("../../docs/checks.md")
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
		t.Errorf("docs/checks.md is out of date; run this test with -update:\n%s", diff)
	}
	for _, c := range check.All() {
		if !strings.Contains(played, "["+c.Name+"]\n") || !regexp.MustCompile("`"+c.Name+"`\\S+ \\| "+string(c.Severity)).MatchString(played) {
			t.Errorf("the page lacks an example of %s, or its severity", c.Name)
		}
	}
}
