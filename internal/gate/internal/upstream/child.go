package upstream

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// child is a server's process, with all that it starts.
type child struct {
	cmd   *exec.Cmd
	group processGroup

	// The pipes are ours and not cmd's, so that what a child wrote can be read after it has exited.
	stdin, stdout, stderr *os.File
}

func startChild(e *Endpoint) (*child, error) {
	c := &child{cmd: exec.Command(locate(e), e.Args...)}
	c.cmd.Dir, c.cmd.Env = e.Dir, environment(e.Env)
	if _, err := os.Stat(e.Dir); e.Dir != "" && err != nil {
		return nil, fmt.Errorf("the server's cwd: %w", err) // exec would blame the command
	}

	var stdin, stdout, stderr *os.File
	var errs [3]error
	stdin, c.stdin, errs[0] = os.Pipe()
	c.stdout, stdout, errs[1] = os.Pipe()
	c.stderr, stderr, errs[2] = os.Pipe()
	defer closeAll(stdin, stdout, stderr)
	err := errors.Join(errs[:]...)
	if err == nil {
		c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = stdin, stdout, stderr
		c.group, err = startGroup(c.cmd)
	}
	if err == nil {
		return c, nil
	}
	closeAll(c.stdin, c.stdout, c.stderr)
	unlisted := errors.Is(err, exec.ErrNotFound)
	if program, _, more := strings.Cut(e.Command, " "); more && (unlisted || errors.Is(err, os.ErrNotExist)) {
		// The rest may hold a secret.
		return nil, fmt.Errorf("the command that begins %q is not the name of a program; put any arguments under args, or correct its path", program)
	}
	if unlisted {
		return nil, fmt.Errorf("the command %q is not in PATH; install it, or give its full path", e.Command)
	}
	return nil, fmt.Errorf("starting the server's command: %w", err)
}

// locate prefers the PATH that the child is given, as MCP clients do.
func locate(e *Endpoint) string {
	if filepath.Base(e.Command) == e.Command {
		for _, dir := range filepath.SplitList(e.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, e.Command)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return e.Command
}

// environment returns what programs need to run, and own. The gateway's other
// variables hold its keys.
func environment(own map[string]string) []string {
	env := []string{} // nil would inherit everything
	for name := range strings.FieldsSeq(inherited + " PATH LANG LC_ALL TZ SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS") {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		env = append(env, name+"="+own[name]) // the last of a name wins
	}
	return env
}

func (c *child) wait() { _ = c.cmd.Wait() } // status has the outcome

func (c *child) status() string { return c.cmd.ProcessState.String() }

// stop ends the process group by steps: end of input, a request, then force.
// Its output is drained once every process that could write to it has gone.
func (c *child) stop(exited, drained <-chan struct{}, grace time.Duration) {
	c.stdin.Close()
	closesWithin(exited, grace)
	c.group.terminate()
	if closesWithin(drained, grace) {
		closesWithin(exited, grace)
	}
	c.group.kill()
	_ = c.cmd.Process.Kill() // in case it left its own group; otherwise it is done already
	<-exited
	closesWithin(drained, grace)
	closeAll(c.stdout, c.stderr)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}
