package audit

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// maxLineBytes is well above the longest record, even with every byte escaped.
const maxLineBytes = 1 << 20

// Read passes visit every record of the log that cfg describes, from the oldest
// rotated file to the current one, and counts the lines that are not records.
// If there is no such log, the error is [fs.ErrNotExist].
func Read(cfg config.Audit, stateDir string, visit func(Record)) (damaged int, err error) {
	if cfg.PathErr != nil {
		return 0, cfg.PathErr
	}
	path := location(cfg, stateDir)
	if path == standardOutput || isStream(path) {
		return 0, errors.New("the audit log goes to a stream, which cannot be read back; name a file that holds a copy of it")
	}
	files, err := openAll(followLinks(path))
	for _, f := range files {
		defer f.Close()
	}
	if err != nil {
		return 0, fmt.Errorf("reading the audit log: %w", err)
	}
	for _, f := range slices.Backward(files) {
		n, err := readFile(f, visit)
		damaged += n
		if err != nil {
			return damaged, fmt.Errorf("reading %s: %w", f.Name(), err)
		}
	}
	return damaged, nil
}

// openAll opens the log's files at once, newest first, so that a rotation while
// they are being read neither hides nor repeats one.
func openAll(path string) (files []*os.File, err error) {
	var seen []fs.FileInfo
	for _, name := range append([]string{path}, rotatedNames(path)...) {
		f, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return files, err
		}
		info, err := f.Stat()
		if err != nil {
			return append(files, f), err
		}
		if slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			f.Close()
			continue
		}
		files, seen = append(files, f), append(seen, info)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return files, nil
}

// rotatedNames lists NAME.N and logrotate's NAME.N.gz, newest first.
func rotatedNames(path string) []string {
	dir, base := filepath.Split(path)
	number := func(name string) int {
		suffix, ok := strings.CutPrefix(filepath.Base(name), base+".")
		if n, err := strconv.Atoi(strings.TrimSuffix(suffix, ".gz")); ok && err == nil {
			return n
		}
		return -1
	}
	var names []string
	entries, _ := os.ReadDir(filepath.Clean(dir)) // the current file may be readable all the same
	for _, entry := range entries {
		if number(entry.Name()) >= 0 {
			names = append(names, dir+entry.Name())
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return number(a) - number(b) })
	return names
}

func readFile(f *os.File, visit func(Record)) (damaged int, err error) {
	var in io.Reader = f
	if strings.HasSuffix(f.Name(), ".gz") {
		if in, err = gzip.NewReader(f); err != nil {
			return 0, err
		}
	}
	return readLines(bufio.NewReaderSize(in, maxLineBytes), visit)
}

func readLines(lines *bufio.Reader, visit func(Record)) (damaged int, err error) {
	var r Record
	for {
		line, more, err := lines.ReadLine()
		if more {
			damaged++
			for line = nil; more && err == nil; {
				_, more, err = lines.ReadLine()
			}
		}
		if errors.Is(err, io.EOF) {
			return damaged, nil
		} else if err != nil {
			return damaged, err
		}
		r = Record{}
		// The version is a record's first member, so it is known even if the rest is foreign.
		switch err := json.Unmarshal(line, &r, rawjson.Lenient); {
		case r.Version > formatVersion:
			return damaged, fmt.Errorf("it has records of format %d, and this Tamis reads format %d; upgrade Tamis", r.Version, formatVersion)
		case err == nil && (r.Decision != "" || r.Outcome != ""):
			visit(r)
		case len(line) > 0:
			damaged++
		}
	}
}
