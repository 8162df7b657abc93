//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

// keepOwner leaves the file with the rights that it inherits from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
