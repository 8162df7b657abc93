// Package safefile replaces files so that a reader, or a crash, finds either the
// old content or the new.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path, or the one that path links to, and keeps its
// mode and, where it may, its owner. A new file gets perm.
func Write(path string, data []byte, perm fs.FileMode) error {
	old, err := os.Stat(path)
	switch {
	case err == nil && !old.Mode().IsRegular():
		return fmt.Errorf("%s is a folder or a device; name a file", path)
	case err == nil:
		perm = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if old != nil {
		keepOwner(temporary, old)
	}
	_, err = temporary.Write(data)
	if err := errors.Join(err, temporary.Chmod(perm), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary.Name(), path); err != nil {
		return err
	}
	syncFolder(filepath.Dir(path))
	return nil
}

// syncFolder makes a rename outlast a power cut, where the system can. Otherwise
// a refresh token that has been spent could come back.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}
