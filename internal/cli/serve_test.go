package cli_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/cli"
)

// serveUntil starts a command that serves, and returns its standard error up to
// the first line that holds last. It goes on serving until the test ends.
func serveUntil(t *testing.T, env map[string]string, command, last string) string {
	t.Chdir(t.TempDir())
	env["TAMIS_STATE_DIR"] = t.TempDir()
	lookup := func(name string) (string, bool) { return env[name], env[name] != "" }
	stderr, writer := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		cli.Main(ctx, strings.Fields(command+" --listen 127.0.0.1:0"), cli.Env{Stdout: io.Discard, Stderr: writer, LookupEnv: lookup})
		writer.Close()
	}()
	var seen strings.Builder
	for lines := bufio.NewScanner(stderr); !strings.Contains(seen.String(), last) && lines.Scan(); {
		seen.WriteString(lines.Text() + "\n")
	}
	ended := make(chan struct{})
	go func() {
		io.Copy(io.Discard, stderr)
		close(ended)
	}()
	t.Cleanup(func() {
		stop()
		<-ended
	})
	return seen.String()
}

func consoleStatus(t *testing.T, stderr, token string) int {
	origin := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(stderr)
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, origin+"/console/api/config", nil)
	req.Header.Set("Authorization", "Bearer "+token)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	defer res.Body.Close()
	return res.StatusCode
}

func TestTheConsolesLink(t *testing.T) {
	for _, command := range []string{"serve", "demo --serve"} {
		t.Run(command+" makes a token and prints it once", func(t *testing.T) {
			stderr := serveUntil(t, map[string]string{}, command, "/console")
			_, token, _ := strings.Cut(strings.TrimSpace(stderr), "/console#token=")
			if len(token) < 26 || strings.Count(stderr, token) != 1 || consoleStatus(t, stderr, token) != http.StatusOK {
				t.Errorf("the link does not open the console:\n%s", stderr)
			}
		})
		t.Run(command+" never prints a given one", func(t *testing.T) {
			stderr := serveUntil(t, map[string]string{"TAMIS_ADMIN_TOKEN": "given\n"}, command, "/console")
			if !strings.HasSuffix(stderr, "/console\n") || strings.Contains(stderr, "given") || consoleStatus(t, stderr, "given") != http.StatusOK {
				t.Errorf("standard error:\n%s", stderr)
			}
		})
	}
	t.Run("a JSON log holds no token", func(t *testing.T) {
		stderr := serveUntil(t, map[string]string{}, "serve --log-format json", "the console is off")
		if strings.Contains(stderr, "token=") || consoleStatus(t, stderr, "") != http.StatusNotFound {
			t.Errorf("standard error:\n%s", stderr)
		}
	})
	t.Run("a caller's key is refused as the token", func(t *testing.T) {
		stderr := serveUntil(t, map[string]string{"TAMIS_ADMIN_TOKEN": "same", "TAMIS_API_KEY": "same"}, "serve", "listening")
		if !strings.Contains(stderr, "TAMIS_ADMIN_TOKEN is also TAMIS_API_KEY") {
			t.Errorf("standard error:\n%s", stderr)
		}
	})
}
