//go:build unix

package upstream

import (
	"os/exec"
	"syscall"
)

const inherited = "HOME USER LOGNAME SHELL TERM TMPDIR LC_CTYPE XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR"

// processGroup is the id of a group that a child leads.
type processGroup int

func startGroup(cmd *exec.Cmd) (processGroup, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return processGroup(cmd.Process.Pid), nil
}

// Both fail only if the group is empty already.
func (g processGroup) terminate() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }
func (g processGroup) kill()      { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
