package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	maxFileBytes = 64 << 20 // Claude Code keeps its history in the same file as its servers
	maxErrors    = 100

	// anchorPrefix begins the top-level keys that only hold YAML anchors.
	anchorPrefix = "x-"
)

// Error is a mistake in a file. Several are joined with [errors.Join].
type Error struct {
	At      policy.Position
	Message string

	cause error
}

func (e *Error) Error() string {
	if e.At == (policy.Position{}) {
		return text.Printable(e.Message)
	}
	return text.Printable(fmt.Sprintf("%s: %s", e.At, e.Message))
}

// Unwrap returns the system's error if the file could not be read.
func (e *Error) Unwrap() error { return e.cause }

func errorAt(at policy.Position, format string, args ...any) *Error {
	return &Error{At: at, Message: fmt.Sprintf(format, args...)}
}

// Default returns the configuration of a gateway that has no file.
func Default(getenv func(string) (string, bool)) *Config {
	d := newDecoder("", getenv)
	d.defaultModel()
	return d.config
}

// Load reads tamis.yaml or an MCP client's file. If there is no such file, the
// error matches [fs.ErrNotExist].
func Load(path string, getenv func(string) (string, bool)) (*Config, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, &Error{policy.Position{File: path}, "cannot read the config: " + err.Error(), err}
	}
	return Parse(path, data, getenv)
}

// Parse is [Load] for a file's content. Relative paths start at name's folder.
// It reports every mistake that it finds, in the file's order.
func Parse(name string, data []byte, getenv func(string) (string, bool)) (*Config, error) {
	source := text.Decode(data)
	root, language, syntaxErr := syntax.Parse(name, source)
	if syntaxErr != nil {
		return nil, errorAt(syntaxErr.At, "%s", syntaxErr.Message)
	}
	d := newDecoder(name, getenv)
	d.config.Source = source
	d.file(root, language)
	if len(d.errs) > 0 {
		return nil, joinInOrder(d.errs)
	}
	return d.config, nil
}

// readFile returns an error that does not repeat path.
func readFile(path string) (data []byte, err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if data, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1)); len(data) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	return data, err
}

func joinInOrder(errs []*Error) error {
	slices.SortStableFunc(errs, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column))
	})
	// Each use of an anchor repeats its mistakes.
	errs = slices.CompactFunc(errs, func(a, b *Error) bool { return *a == *b })
	var joined []error
	for _, err := range errs[:min(len(errs), maxErrors)] {
		joined = append(joined, err)
	}
	if len(errs) > maxErrors {
		joined = append(joined, errorAt(errs[maxErrors].At, "%d more errors from here on", len(errs)-maxErrors))
	}
	return errors.Join(joined...)
}

// decoder fills in a Config from a tree, and collects what is wrong with it.
type decoder struct {
	config *Config
	errs   []*Error
	getenv func(string) (string, bool)
	dir    string // the file's folder
	// workspace is where commands run: dir, or the project that a client has open.
	workspace string
	// labels holds the line of each server, by its label.
	labels map[string]int
	// respell is set within a client's entry, and gives a value's text with its
	// variables written as Tamis writes them.
	respell func(*syntax.Node) string

	// later holds the checks that need the whole file, such as a profile's labels.
	later []func()
}

func newDecoder(path string, getenv func(string) (string, bool)) *decoder {
	if getenv == nil {
		getenv = func(string) (string, bool) { return "", false }
	}
	config := &Config{Path: path, Format: FormatTamis, Limits: DefaultLimits(), Audit: Audit{MaxBytes: 100 << 20, Keep: 10}}
	dir := filepath.Dir(absolute(path))
	return &decoder{config: config, getenv: getenv, dir: dir, workspace: dir, labels: make(map[string]int)}
}

// absolute returns path unchanged only if the working folder is gone.
func absolute(path string) string {
	abs, _ := filepath.Abs(path)
	return cmp.Or(abs, path)
}

func (d *decoder) fail(at policy.Position, format string, args ...any) {
	d.errs = append(d.errs, errorAt(at, format, args...))
}

func (d *decoder) file(root *syntax.Node, language syntax.Language) {
	if root.Kind == syntax.Null || language == syntax.TOML && root.IsEmpty() {
		d.fail(root.At, "the file is empty; list your servers in it, or run tamis init")
		return
	}
	if root.Kind != syntax.Map {
		d.fail(root.At, "the file holds %s; it should be a map with keys such as servers and models", root.Kind)
		return
	}
	if d.config.Format = formatOf(d.config.Path, root, language); d.config.Format != FormatTamis {
		root = d.clientFile(root, language)
	}
	keys := d.topKeys()
	for _, n := range d.settings(root, keys) {
		if !strings.HasPrefix(n.Key, anchorPrefix) && !d.outdented(n) {
			d.unknown(n, keys)
		}
	}
	if root.Get("models") == nil {
		d.defaultModel()
	}
	for _, check := range d.later {
		check()
	}
}
