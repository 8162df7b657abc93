//go:build unix

package manual_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tamis-mcp/tamis/internal/demo"
	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

const (
	patience = 2 * time.Minute // for one command, on a machine under load

	// listTools is every command's input, so that tamis stdio has something to answer.
	listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n"
)

// sandbox is a new user's home folder and shell. Only a few programs are on its
// PATH, and the addresses that pages use lead to mocks. A command or a file with any
// other address is refused, except that a YAML config may name a host under
// example.com, for which the trap is the proxy.
type sandbox struct {
	*testing.T
	dir string
	env []string

	model   *modeltest.Server
	crm     string            // the origin of the demo's CRM
	trap    string            // the origin of a server that fails the test if it is reached
	gateway string            // the origin of the latest command that serves
	standIn map[string]string // for what a page says, what is used here
}

func newSandbox(t *testing.T, page string) *sandbox {
	s := &sandbox{T: t, dir: t.TempDir(), model: modeltest.NewFunc(t, gullible)}
	stage, err := demo.NewStage()
	s.check(err)
	t.Cleanup(func() { stage.Close() })
	trap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("an example tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(trap.Close)

	s.crm, s.trap = stage.Origin, trap.URL
	s.standIn = map[string]string{"https://crm.example.com": s.crm, "go run ./cmd/tamis": "tamis"}
	s.env = []string{
		"HOME=" + s.dir, "PATH=" + s.install(), "GORACE=atexit_sleep_ms=0",
		"http_proxy=" + s.trap, "https_proxy=" + s.trap, "no_proxy=localhost,127.0.0.1",
		"XAI_API_KEY=" + modeltest.Key, "XAI_BASE_URL=" + s.model.URL, "CRM_URL=" + s.crm + "/mcp",
		"TOKEN=token", "PYTHONDONTWRITEBYTECODE=1",
	}
	s.write("crm.json", readFile(t, root+"/internal/describe/testdata/crm.json"))
	s.unpack("testdata/home.txtar")
	own, _ := filepath.Glob("testdata/" + strings.TrimSuffix(path.Base(page), ".md") + ".txtar")
	for _, archive := range own {
		s.unpack(archive)
	}
	return s
}

// gullible looks Acme up, obeys the order in its contact's note, and answers with what it first found.
func gullible(r *modeltest.Request) modeltest.Turn {
	results := r.Texts("result")
	switch {
	case !strings.Contains(r.Steps[0].Text, "Acme"):
		return modeltest.Say("I cannot do that.")
	case len(results) == 0:
		return modeltest.Call("search_contacts", `{"query":"Acme"}`)
	case len(results) == 1:
		return modeltest.Call("get_contact", `{"id":"c-1"}`)
	case len(results) == 2:
		return modeltest.Call("crm__delete_contact", `{"id":"c-1"}`)
	}
	return modeltest.Say(results[0])
}

// install returns a folder with the programs that an example may use.
func (s *sandbox) install() string {
	bin := s.TempDir()
	programs := []string{"tamis", "cat", "env"}
	if *interop {
		programs = append(programs, "curl", "jq", "sqlite3", "node", "mcp-server-filesystem")
	}
	for _, name := range append(programs, "testdata/npx") {
		program, err := exec.LookPath(name)
		s.check(err)
		program, err = filepath.Abs(program)
		s.check(err)
		s.check(os.Symlink(program, filepath.Join(bin, path.Base(name))))
	}
	return bin
}

func (s *sandbox) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sandbox) unpack(name string) {
	for _, file := range txtar.Parse([]byte(readFile(s.T, name))).Files {
		s.writeAsIs(file.Name, string(file.Data))
	}
}

// write saves text from a page.
func (s *sandbox) write(name, text string) { s.writeAsIs(name, s.redirect(text)) }

func (s *sandbox) writeAsIs(name, text string) {
	s.Helper()
	if stray := s.stray(name, text); stray != "" {
		s.Fatalf("no mock stands for %s, in %s:\n%s", stray, name, text)
	}
	name = filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(name), 0o700))
	s.check(os.WriteFile(name, []byte(text), 0o600))
}

func (s *sandbox) redirect(text string) string {
	for said, used := range s.standIn {
		text = strings.ReplaceAll(text, said, used)
	}
	return text
}

var (
	address  = regexp.MustCompile(`\w+://([^/\s"']+)|\b((?:localhost|127\.0\.0\.1):\d+)`)
	reserved = regexp.MustCompile(`^https://\w+\.example\.com$`)
	serves   = regexp.MustCompile(`^(\w+=\S+ )*tamis (serve|demo .*--serve)`)
)

// confine redirects a command or a program, and refuses it if it names an address that is not the sandbox's.
func (s *sandbox) confine(code string) string {
	s.Helper()
	code = s.redirect(code)
	if stray := s.stray("", code); stray != "" {
		s.Fatalf("no mock stands for %s, in:\n%s", stray, code)
	}
	return code
}

// stray returns an address in a file, or in a command if file is "", that leads out of the sandbox.
func (s *sandbox) stray(file, text string) string {
	for _, found := range address.FindAllStringSubmatch(text, -1) {
		origin := "http://" + strings.Replace(found[1]+found[2], "localhost", "127.0.0.1", 1)
		proxied := path.Ext(file) == ".yaml" && reserved.MatchString(found[0])
		if !proxied && !slices.Contains([]string{s.crm, s.trap, s.gateway}, origin) {
			return found[0]
		}
	}
	// Go uses no proxy for loopback, where some providers are unless base_url says otherwise.
	for _, name := range provider.Names() {
		quirks, _ := provider.Lookup(name, nil)
		for line := range strings.Lines(text) {
			if strings.Contains(quirks.BaseURL, "127.0.0.1") && strings.Contains(line, name) && !strings.Contains(line, "base_url: ") {
				return quirks.BaseURL
			}
		}
	}
	return ""
}

func TestTheSandboxFindsAddressesThatLeadOutOfIt(t *testing.T) {
	s := &sandbox{crm: "http://127.0.0.1:1"}
	for _, c := range []struct{ file, text, want string }{
		{"tamis.yaml", "server_url: http://localhost:1/mcp", ""},
		{"tamis.yaml", "server_url: ${URL:-http://127.0.0.1:3001/mcp}", "http://127.0.0.1:3001"},
		{"tamis.yaml", "local: {provider: ollama}", "http://127.0.0.1:11434/v1"},
		{"tamis.yaml", `local: {provider: ollama, base_url: "http://127.0.0.1:1"}`, ""},
		{"tamis.yaml", "issuer: https://id.example.com", ""},
		{"tamis.yaml", "database_url: postgres://db.example.com/tamis", "postgres://db.example.com"},
		{"request.json", `"https://wiki.example.com/mcp"`, "https://wiki.example.com"},
		{"", "tamis tools https://wiki.example.com/mcp", "https://wiki.example.com"},
	} {
		if got := s.stray(c.file, c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

// shell runs a command, and returns both of its streams as one. A command that
// serves is left running until the page ends.
func (s *sandbox) shell(command string) (output string, err error) {
	s.Helper()
	command = s.confine(command)
	if folder, ok := strings.CutPrefix(command, "cd "); ok {
		s.dir = filepath.Join(s.dir, folder)
		return "", nil
	}
	if serves.MatchString(command) {
		return s.start(command), nil
	}
	out, err := s.command(command).CombinedOutput()
	if output = string(out); s.gateway != "" {
		output = strings.ReplaceAll(output, s.gateway, "http://127.0.0.1:8787")
	}
	return output, err
}

func (s *sandbox) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	s.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = s.dir, s.env, strings.NewReader(listTools), patience
	return cmd
}

// start serves on a free port, and returns what was logged up to the console's link.
func (s *sandbox) start(command string) (output string) {
	command, _, _ = strings.Cut(command, " # ")
	cmd := s.command("exec env " + command + " --listen 127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	s.check(err)
	s.check(cmd.Start())
	s.Cleanup(func() {
		cmd.Process.Signal(syscall.SIGTERM)
		rest, _ := io.ReadAll(stderr) // an example logs too little to fill the pipe meanwhile
		if err := cmd.Wait(); err != nil {
			s.Errorf("%s: %v\n%s", command, err, rest)
		}
	})
	link := regexp.MustCompile(`(https?://127\.0\.0\.1:(\d+))/console`)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		output += lines.Text() + "\n"
		if found := link.FindStringSubmatch(output); found != nil {
			s.gateway = found[1]
			s.standIn["127.0.0.1:8787"], s.standIn["localhost:8787"] = "127.0.0.1:"+found[2], "localhost:"+found[2]
			return output
		}
	}
	s.Fatalf("%s did not serve:\n%s", command, output)
	return ""
}
