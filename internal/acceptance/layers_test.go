package acceptance

import (
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestNoDependencyNeedsCgo(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}", "../../cmd/tamis", "../..")
	list.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=1") // without cgo, such files are not listed
	list.Stderr = t.Output()
	packages, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	if len(packages) > 0 {
		t.Errorf("these have cgo files:\n%s", packages)
	}
}

func TestImportsFollowTheTableInTheDocs(t *testing.T) {
	const root, module = "../..", "github.com/tamis-mcp/tamis"
	page, err := os.ReadFile(root + "/docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| Packages | Job |")
	table, _, _ = strings.Cut(table, "\n\n")
	line := map[string]int{}
	for n, row := range strings.Split(table, "\n")[1:] {
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
			line[name[1]] = n
		}
	}
	short := func(path string) string {
		return strings.TrimPrefix(filepath.ToSlash(filepath.Clean("./"+path)), "internal/")
	}

	dirs := []string{root, root + "/cmd/tamis"}
	filepath.WalkDir(root+"/internal", func(dir string, entry fs.DirEntry, _ error) error {
		if name := entry.Name(); name == "testdata" || name == "testing" || name == "acceptance" {
			return fs.SkipDir
		}
		dirs = append(dirs, dir)
		return nil
	})
	found := 0
	for _, dir := range dirs {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			continue // not a folder of Go
		}
		name := short(strings.TrimPrefix(filepath.ToSlash(dir), root))
		if _, listed := line[name]; !listed {
			t.Errorf("%s is not in the table", name)
			continue
		}
		found++
		for _, imported := range pkg.Imports {
			if path, ours := strings.CutPrefix(imported, module); ours && line[short(path)] <= line[name] {
				t.Errorf("%s imports %s, which is not on a lower line", name, short(path))
			}
		}
	}
	if found != len(line) {
		t.Errorf("the table names %d packages, of which %d exist", len(line), found)
	}
}
