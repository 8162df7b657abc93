//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner spares a service the loss of a file that was rewritten under sudo.
// Only root may give a file away, while any member may keep its group.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}
