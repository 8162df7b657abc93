package suggest_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/suggest"
)

const (
	head   = "servers:\n  crm:\n    server_url: https://crm.test/mcp\n"
	secret = "    authorization: hush\n"
	list   = "    allowed_tools: [a, b]\n"
	text   = "    server_description: About b.\n"
	filler = "    timeout: 1m\n    max_tokens: 9\n    read_only: true\n    defer_loading: true\n"
)

func TestDiffAppliesAndShowsNoSecret(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		bare   bool
	}{
		"no secret":                     {before: head + text + list + filler},
		"secret above":                  {before: head + secret + list + filler},
		"secret two below":              {before: head + list + "    timeout: 1m\n" + secret},
		"secret just below":             {before: head + list + secret + filler, bare: true},
		"secret between":                {before: head + text + secret + list + filler, bare: true},
		"folded secret":                 {before: head + "    authorization: >-\n      hush\n      hush\n" + list},
		"secret in comment":             {before: head + "    # authorization: hush\n" + list},
		"secret in anchor":              {before: "x-key: &key hush\nservers:\n  crm:\n" + list + "    authorization: *key\n"},
		"secret in a URL":               {before: "servers:\n  crm:\n    server_url: https://crm.test/hush\n" + list},
		"a break that only YAML counts": {before: "# a\u2028# b\r# c\u0085# d\n" + head + secret + list},
		"no final line feed":            {before: head + secret + strings.TrimSuffix(list, "\n")},
		"CRLF":                          {before: strings.ReplaceAll(head+secret+list+filler, "\n", "\r\n")},
	} {
		t.Run(name, func(t *testing.T) {
			after := strings.NewReplacer("[a, b]", "[a]", "About b", "About a").Replace(c.before)
			patch, err := suggest.Diff("my tamis.yaml", []byte(c.before), []byte(after))
			if err != nil || patch.Bare != c.bare || strings.Contains(patch.Text, "hush") {
				t.Fatalf("error %v, bare %t:\n%s", err, patch.Bare, patch.Text)
			}
			git := []string{"git", "-c", "core.autocrlf=false", "apply"}
			if c.bare {
				git = append(git, "--unidiff-zero")
			}
			for _, command := range [][]string{{"patch", "-p1", "--fuzz=0"}, git} {
				t.Run(command[0], func(t *testing.T) {
					if got := applied(t, command, c.before, patch.Text); got != after {
						t.Errorf("got:\n%s\nwant:\n%s", got, after)
					}
				})
			}
		})
	}
}

func applied(t *testing.T, command []string, before, patch string) string {
	if _, err := exec.LookPath(command[0]); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(patch)
	file := filepath.Join(cmd.Dir, "my tamis.yaml")
	if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s\n%s", err, out, patch)
	}
	after, _ := os.ReadFile(file)
	return string(after)
}

func TestDiffIsWithheldIfAChangedLineHoldsASecret(t *testing.T) {
	const before = "servers:\n  crm: {authorization: hush, allowed_tools: [a, b]}\n"
	patch, err := suggest.Diff("tamis.yaml", []byte(before), []byte(strings.Replace(before, ", b", "", 1)))
	if !errors.Is(err, suggest.ErrSecret) || patch.Text != "" {
		t.Errorf("got %v and %q", err, patch.Text)
	}
}
