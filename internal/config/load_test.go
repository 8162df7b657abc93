package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func mustParse(t testing.TB, name, source string, variables ...string) *Config {
	t.Helper()
	c, err := Parse(name, []byte(source), environment(variables...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEncodingAndLineEndingsChangeNothing(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return out
		}
	}
	for name, save := range map[string]func(string) string{
		"BOM":          func(s string) string { return "\ufeff" + s },
		"CRLF":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"no last line": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"UTF-16LE":     utf16(unicode.LittleEndian),
		"UTF-16BE":     utf16(unicode.BigEndian),
	} {
		for _, path := range fixtures(t, "ok") {
			source, _ := os.ReadFile(path)
			want, _ := os.ReadFile(path + ".out")
			c, err := Parse(path, []byte(save(string(source))), fixtureEnvironment())
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if diff := cmp.Diff(string(want), dump(c)); diff != "" {
				t.Errorf("%s, %s:\n%s", name, path, diff)
			}
		}
	}
}

func TestContentTellsWhoseFileItIs(t *testing.T) {
	for source, want := range map[string]string{
		`servers: {a: {command: run}}`:                                                        FormatTamis,
		`{"servers": {"a": {"command": "run"}}}`:                                              FormatTamis,
		`{"servers": {"a": {"type": "mcp", "server_url": "http://a.test"}}}`:                  FormatTamis,
		`{"servers": {"a": {"type": "stdio", "command": "run"}}}`:                             formatVSCode,
		`{"servers": {"a": {"url": "http://a.test"}}}`:                                        formatVSCode,
		`{"servers": {"a": {"command": "${workspaceFolder}/run"}}}`:                           formatVSCode,
		"// mine\n" + `{"mcpServers": {"a": {"command": "run", "includeTools": ["a"]}}}`:      formatGemini,
		"model = \"a\"\n[mcp_servers.a]\ncommand = \"run\"":                                   formatCodex,
		"mcpServers:\n  a: {command: run, args: [a]}\nprofiles:\n  support: {servers: [a]}\n": formatOtherClient,
	} {
		if c := mustParse(t, "servers.conf", source); c.Format != want || len(c.Servers) != 1 {
			t.Errorf("%s\nis read as %s with %d servers, want %s with one", source, c.Format, len(c.Servers), want)
		}
	}
}

func TestAMissingFileCanBeToldFromABadOne(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "tamis.yaml"), nil)
	if _, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestTheVendorsKeyGoesOnlyToTheVendor(t *testing.T) {
	for settings, want := range map[string]string{
		`provider: xai`: "key",
		`provider: xai, base_url: "https://API.x.ai:443/v1/"`:       "key",
		`provider: xai, base_url: "https://api.x.ai.example.com"`:   "",
		`provider: xai, base_url: "http://api.x.ai/v1"`:             "",
		`provider: xai, base_url: "${MISSING}"`:                     "",
		`provider: openai-compatible, base_url: "http://a.test/v1"`: "",
		`provider: xai, api_key: own`:                               "own",
	} {
		c := mustParse(t, "tamis.yaml", "models: {m: {"+settings+"}}", "XAI_API_KEY", "key")
		if got, _ := c.Models[0].APIKey.Resolve(); got != want || len(c.Models) != 1 {
			t.Errorf("%s: key %q and %d models, want %q and one", settings, got, len(c.Models), want)
		}
	}
}

func TestXAIsKeyIsEnoughWithoutModels(t *testing.T) {
	variables := []string{"XAI_API_KEY", "key\n", "XAI_BASE_URL", "http://127.0.0.1:1/v1"}
	for _, c := range []*Config{Default(environment(variables...)), mustParse(t, "tamis.yaml", "servers: {}", variables...)} {
		m := c.Models[0]
		apiKey, _ := m.APIKey.Resolve()
		base, _ := m.BaseURL.Resolve()
		if !m.Name.Match("grok-4") || m.Provider != "xai" || apiKey != "key" || base != variables[3] {
			t.Errorf("got %+v with key %q at %s", m, apiKey, base)
		}
	}
	if c := Default(environment()); len(c.Models) > 0 || c.Limits != DefaultLimits() {
		t.Errorf("with no key, got %+v", c)
	}
}

func TestAnUnfitVariableFailsOnlyItsUse(t *testing.T) {
	c := mustParse(t, "tamis.yaml", `
servers:
  a: {server_url: "${URL}", authorization: "${TOKEN}"}
audit: {path: "${LOGS}/audit.jsonl"}
allow_urls: ["${ORIGIN}"]
`, "URL", secret, "TOKEN", secret+"\nX-Other: 1")
	_, urlErr := c.Servers[0].URL.Resolve()
	_, tokenErr := c.Servers[0].Authorization.Resolve()
	if urlErr == nil || tokenErr == nil || c.Audit.PathErr == nil || len(c.AllowURLs) > 0 {
		t.Errorf("URL: %v; token: %v; audit: %v; origins: %v", urlErr, tokenErr, c.Audit.PathErr, c.AllowURLs)
	}
	if all := c.CheckVariables().Error(); strings.Count(all, "tamis.yaml:") != 4 || strings.Contains(all, secret) {
		t.Errorf("CheckVariables gives:\n%s", all)
	}
}

func TestAVariablesValueIsNotExpandedAgain(t *testing.T) {
	c := mustParse(t, "tamis.yaml", `servers: {a: {command: run, args: ["${A}"]}}`, "A", "${B}", "B", secret)
	if got, _ := c.Servers[0].Args[0].Resolve(); got != "${B}" {
		t.Errorf("got %q", got)
	}
}

func TestClaudeCodeUsesTheWorkingFoldersProject(t *testing.T) {
	project := t.TempDir()
	below := filepath.Join(project, "src")
	if err := os.Mkdir(below, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(below)
	c := mustParse(t, "/home/user/.claude.json", fmt.Sprintf(`{
		"numStartups": 3,
		"mcpServers": {"shared": {"command": "user"}, "global": {"command": "user"}, "off": {"command": "user"}},
		"projects": {
			"/elsewhere": {"mcpServers": {"foreign": {"command": "run"}}},
			%s: {"allowedTools": [], "mcpServers": {"shared": {"command": "project"}}, "disabledMcpServers": ["off"]}
		}}`, rawjson.Quote(project)))
	var got []string
	for _, s := range c.Servers {
		got = append(got, s.Label+"="+s.Command.Written())
	}
	if diff := cmp.Diff([]string{"global=user", "shared=project"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAUsersOwnFileDoesNotMakeTheirHomeTheWorkspace(t *testing.T) {
	home := t.TempDir()
	c := mustParse(t, filepath.Join(home, ".cursor", "mcp.json"), `{"mcpServers": {"a": {"command": "run", "args": ["${workspaceFolder}"]}}}`, "HOME", home)
	if got, _ := c.Servers[0].Args[0].Resolve(); got != absolute(".") {
		t.Errorf("the workspace is %s", got)
	}
}

func TestAnEntryThatWouldStartItselfIsLeftOut(t *testing.T) {
	for entry, left := range map[string]bool{
		`"command": "tamis", "args": ["stdio", "-c", "own.json", "--server", "b"]`:   true,
		`"command": "tamis", "args": ["--config=./own.json", "stdio"]`:               true,
		`"command": "tamis stdio -c own.json"`:                                       true,
		`"command": "go", "args": ["run", "./cmd/tamis", "stdio", "-c", "own.json"]`: true,
		`"command": "sh", "args": ["-c", "exec tamis stdio -c 'own.json'"]`:          true,
		`"command": "renamed", "args": ["stdio", "-c", "own.json"]`:                  true,
		`"command": "tamis", "args": ["stdio", "-c", "own.json"], "cwd": "other"`:    false,
		`"command": "tamis", "args": ["stdio"]`:                                      false,
		`"command": "tamis", "args": ["stdio", "--", "server", "-c", "own.json"]`:    false,
		`"command": "server", "args": ["stdio"]`:                                     false,
	} {
		if c := mustParse(t, "own.json", `{"mcpServers": {"a": {`+entry+`}}}`); (len(c.Servers) == 0) != left {
			t.Errorf("%s: left out is %t", entry, !left)
		}
	}
}

func TestOnlyAClientsOwnDenyListMayNameNothing(t *testing.T) {
	c := mustParse(t, "mcp.json", `{"mcpServers": {
		"theirs": {"command": "run", "excludeTools": ["a"]},
		"both": {"command": "run", "excludeTools": ["a"], "denied_tools": ["b"]}}}`)
	if theirs, both := c.Servers[0].Scope, c.Servers[1].Scope; !theirs.Lenient || both.Lenient || len(both.Denied) != 2 {
		t.Errorf("got %+v and %+v", theirs, both)
	}
}

func TestOversizedStructureIsRefused(t *testing.T) {
	doubling := func(first string) string {
		source := "x-0: &a0 " + first + "\n"
		for i := range 40 {
			source += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		}
		return source
	}
	deep := strings.Repeat("[", 1<<20)
	for name, source := range map[string]string{
		"aliases.yaml": doubling("a"),
		"long.yaml":    doubling(strings.Repeat("a", 1<<20)),
		"deep.yaml":    "a: " + deep,
		"deep.json":    `{"a": ` + deep,
		"deep.toml":    "a = " + deep,
		"many.yaml":    "allow_urls: [" + strings.Repeat("a, ", 5000) + "]",
	} {
		if _, err := Parse(name, []byte(source), nil); err == nil || strings.Count(err.Error(), "\n") > maxErrors {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

func TestAnyLabelAndNameKeepsItsTextAndPlace(t *testing.T) {
	words := rapid.StringOfN(rapid.RuneFrom([]rune(`aZ9é猫😀./-_#"\'[{`)), 1, 12, -1)
	rapid.Check(t, func(t *rapid.T) {
		label, name := words.Draw(t, "label"), words.Draw(t, "name")
		quotedLabel, quotedName := rawjson.Quote(label), rawjson.Quote(name)
		for file, layout := range map[string]string{
			"a.yaml": "servers:\n  %s: {command: run, allowed_tools: [%s]}",
			"a.json": "{\"mcpServers\": {\n %s: {\"command\": \"run\", \"includeTools\": [%s]}}}",
			"a.toml": "[mcp_servers]\n%s = {command = \"run\", enabled_tools = [%s]}",
		} {
			source := fmt.Sprintf(layout, quotedLabel, quotedName)
			c, err := Parse(file, []byte(source), nil)
			if err != nil {
				t.Fatal(err)
			}
			pattern := c.Servers[0].Scope.Allowed.Patterns[0]
			there := string([]rune(strings.Split(source, "\n")[pattern.At.Line-1])[pattern.At.Column-1:])
			if c.Servers[0].Label != label || pattern.Text != name || !strings.HasPrefix(there, string(quotedName)+"]") {
				t.Fatalf("%s: got %q and %+v", source, c.Servers[0].Label, pattern)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	extensions := []string{".yaml", ".json", ".toml"}
	for _, path := range append(fixtures(f, "ok"), fixtures(f, "err")...) {
		source, _ := os.ReadFile(path)
		for i, extension := range extensions {
			if filepath.Ext(path) == extension {
				f.Add(uint(i), string(source))
			}
		}
	}
	f.Fuzz(func(t *testing.T, extension uint, source string) {
		if strings.Contains(source, "envFile") {
			t.Skip("it would open a file of the fuzzer's choosing")
		}
		c, err := Parse("fuzz"+extensions[extension%3], []byte(source), fixtureEnvironment())
		if err != nil {
			if first, ok := errors.AsType[*Error](err); !ok || first.At.Line < 1 || first.At.Column < 1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		for _, s := range c.Servers {
			if s.Label == "" || !s.URL.IsSet() && !s.Command.IsSet() && s.Catalog == "" {
				t.Fatalf("an unusable server: %+v", s)
			}
			for _, rule := range s.Scope.Rules {
				for _, argument := range rule.Arguments {
					if argument.Claim == "" && argument.Limit == nil && !argument.Value.IsValid() {
						t.Fatalf("an argument rule that limits nothing: %+v", argument)
					}
				}
			}
		}
	})
}

// BenchmarkParse reads 100 names for each server.
func BenchmarkParse(b *testing.B) {
	names := make([]string, 100)
	for i := range names {
		names[i] = fmt.Sprintf(`"tool_number_%d"`, i)
	}
	for _, file := range []struct{ name, head, server, tail string }{
		{"tamis.yaml", "servers:\n", "  s%d:\n    server_url: https://a.test/${TOKEN}\n    allowed_tools: [%s]\n", ""},
		{"mcp.json", `{"mcpServers": {`, `"s%d": {"url": "https://a.test/${TOKEN}", "includeTools": [%s]},`, "}}"},
		{"config.toml", "", "[mcp_servers.s%d]\nurl = \"https://a.test\"\nenabled_tools = [%s]\n", ""},
	} {
		for _, servers := range []int{1, 100, 1000} {
			source := []byte(file.head)
			for i := range servers {
				source = fmt.Appendf(source, file.server, i, strings.Join(names, ", "))
			}
			source = append(source, file.tail...)
			b.Run(fmt.Sprintf("%s/servers=%d", file.name, servers), func(b *testing.B) {
				for b.Loop() {
					if _, err := Parse(file.name, source, fixtureEnvironment()); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestBothListsOfAllowedServersApply(t *testing.T) {
	c := mustParse(t, "settings.json", `{"mcp": {"allowed": ["a"]}, "allowMCPServers": ["a", "b"],
		"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}}`)
	if c.Server("a") == nil || c.Server("b") != nil {
		t.Errorf("got %d servers, want only a", len(c.Servers))
	}
}
