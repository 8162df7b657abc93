//go:build faults

package faults

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// nobody runs PostgreSQL in place of root, which it refuses.
const nobody = 65534

// postgres is a server of its own, made with the programs in $TAMIS_POSTGRES.
type postgres struct {
	url string

	t         *testing.T
	dir, port string
	server    *process
}

func startPostgres(t *testing.T) *postgres {
	dir, err := os.MkdirTemp("", "tamis-postgres") // nobody cannot enter t.TempDir
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	password := rand.Text()
	must(t, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o644))
	// Nor, perhaps, can it enter the checkout.
	if out, err := exec.Command("cp", "-R", os.Getenv("TAMIS_POSTGRES")+"/.", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if os.Getuid() == 0 {
		must(t, os.Chown(dir, nobody, nobody))
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &postgres{t: t, dir: dir, url: fmt.Sprintf("postgres://tamis:%s@%s/postgres?sslmode=disable", password, free.Addr())}
	_, p.port, _ = net.SplitHostPort(free.Addr().String())

	p.run("initdb", "--pgdata=data", "--username=tamis", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync").exitsCleanly()
	free.Close()
	p.start()
	return p
}

func (p *postgres) run(program string, args ...string) *process {
	cmd := exec.Command(filepath.Join(p.dir, "bin", program), args...)
	if cmd.Dir = p.dir; os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return spawn(p.t, cmd)
}

// start tries until the last of a killed server's processes has let go of its memory.
func (p *postgres) start() {
	eventually(p.t, "PostgreSQL starts", func() bool {
		p.server = p.run("postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "", "-c", "shared_buffers=16MB")
		return p.server.expect("(ready) to accept connections") != ""
	})
	server := p.server
	p.t.Cleanup(func() {
		server.Process.Signal(syscall.SIGQUIT) // unlike SIGKILL, it frees the shared memory
		<-server.exited
	})
}

// kill ends the server and all its backends, in the middle of whatever they do.
func (p *postgres) kill() {
	p.server.signal(syscall.SIGSTOP) // so that it reaps none, and their ids stay theirs
	for _, pid := range children(p.server.Process.Pid) {
		syscall.Kill(pid, syscall.SIGKILL)
	}
	p.server.kill()
}

func children(parent int) (pids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range all {
		if pid, _ := strconv.Atoi(strings.TrimPrefix(path, "/proc/")); status(pid, "PPid") == strconv.Itoa(parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}
