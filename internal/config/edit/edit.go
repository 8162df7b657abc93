// Package edit changes single settings of tamis.yaml as a person would, leaving
// every other byte as it is.
//
// YAML has too many layouts to get each edit right by reasoning. So an edit
// proposes a few texts, the most natural first, and keeps the first one that
// parses to exactly the old tree with that one setting changed.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/safefile"
)

// Entry names a server's own entry or, if Profile is set, that profile's entry for it.
type Entry struct{ Profile, Label string }

func (e Entry) path() []string {
	if e.Profile == "" {
		return []string{"servers", e.Label}
	}
	return []string{"profiles", e.Profile, "servers", e.Label}
}

// File is a config with the edits made so far. An edit that fails changes nothing.
type File struct {
	loaded []byte
	src    *source.File
}

// Open starts from the text that cfg was read from. It refuses an MCP client's file.
func Open(cfg *config.Config) (*File, error) {
	if cfg.Format != config.FormatTamis {
		return nil, fmt.Errorf("%s belongs to an MCP client, and Tamis never changes it; make a tamis.yaml from it with tamis init", cfg.Path)
	}
	src, err := source.Parse(cfg.Path, cfg.Source)
	if err != nil {
		return nil, err
	}
	if src.Language == syntax.TOML {
		return nil, fmt.Errorf("%s is TOML, and Tamis edits only YAML and JSON", cfg.Path)
	}
	return &File{cfg.Source, src}, nil
}

// Bytes returns the text, as [config.Config.Source] would hold it.
func (f *File) Bytes() []byte { return []byte(f.src.Text) }

// Save writes the file atomically and in its own encoding, unless it has changed since it was read.
func (f *File) Save() error {
	onDisk, err := os.ReadFile(f.src.Name)
	if err != nil {
		return err
	}
	for _, encode := range []func([]byte) ([]byte, error){
		unicode.UTF8.NewEncoder().Bytes,
		unicode.UTF8BOM.NewEncoder().Bytes,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes,
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes,
	} {
		if loaded, _ := encode(f.loaded); bytes.Equal(loaded, onDisk) { // valid UTF-8 always encodes
			edited, _ := encode(f.Bytes())
			return safefile.Write(f.src.Name, edited, 0o600)
		}
	}
	return fmt.Errorf("%s has changed since it was read; run the command again", f.src.Name)
}

// SetDescription replaces or adds an entry's server_description.
func (f *File) SetDescription(e Entry, description string) error {
	if description = strings.TrimSpace(description); description == "" {
		return errors.New("a description cannot be empty")
	}
	return f.set(e, []string{"server_description"}, prose(description))
}

// SetAllowed replaces or adds an entry's allowed_tools. Names that stay keep
// their place and their comments. No names at all is written as none.
func (f *File) SetAllowed(e Entry, names []string) error {
	keys := []string{"allowed_tools", "allowed_tool_names"}
	list := find(f.src.Root, e.path()).Get(keys...)
	if list.Members() != nil { // OpenAI's filter
		return f.setAt(append(e.path(), list.Key), []string{"tool_names"}, newNames(list.Get("tool_names"), names))
	}
	return f.set(e, keys, newNames(list, names))
}

// value is a new value for a setting.
type value interface {
	node() *syntax.Node
	// inline returns ways to write it on one line.
	inline(src *source.File) []string
	// rewrite returns the text with it in place of old, in old's own style, or "".
	rewrite(src *source.File, old *syntax.Node) string
}

func (f *File) set(e Entry, keys []string, v value) error {
	path := e.path()
	draft := *f
	if servers := find(f.src.Root, path[:len(path)-1]); servers.Items() != nil {
		draft.adopt(path[:len(path)-1], asMap(servers), listToMap(f.src, servers))
	}
	if err := draft.setAt(path, keys, v); err != nil {
		return err
	}
	*f = draft
	return nil
}

// setAt sets the member of the map at path that has one of the keys, or adds it under the first.
func (f *File) setAt(path, keys []string, v value) error {
	entry := find(f.src.Root, path)
	if entry == nil {
		return fmt.Errorf("%s has no entry at %s", f.src.Name, strings.Join(path, "."))
	}
	key := keys[0]
	var texts []string
	if old := entry.Get(keys...); old != nil {
		key, texts = old.Key, replacements(f.src, old, v)
	}
	// A setting that << brings in is overridden by adding it.
	for _, written := range v.inline(f.src) {
		texts = append(texts, insertions(f.src, entry, key, written)...)
	}
	if !f.adopt(slices.Concat(path, []string{key}), v.node(), texts...) {
		return fmt.Errorf("%s: cannot set %s without changing other settings, as when an anchor shares it; edit it by hand", entry.KeyAt, key)
	}
	return nil
}

// adopt keeps the first text whose tree is the current one with want at path.
func (f *File) adopt(path []string, want *syntax.Node, texts ...string) bool {
	for _, text := range texts {
		next, err := source.Parse(f.src.Name, []byte(text))
		if err == nil && next.Language == f.src.Language && sameBut(f.src.Root, next.Root, path, want) {
			f.src = next
			return true
		}
	}
	return false
}

func find(n *syntax.Node, path []string) *syntax.Node {
	for _, key := range path {
		n = n.Get(key)
	}
	return n
}

// sameBut reports whether next is old, but for holding want at path.
func sameBut(old, next *syntax.Node, path []string, want *syntax.Node) bool {
	if next == nil {
		return false
	}
	if len(path) == 0 {
		trimmed := *next
		trimmed.Text = strings.TrimSpace(next.Text) // as the config does with a block's last line feed
		return same(&trimmed, want)
	}
	others := func(n *syntax.Node) bool { return n.Key != path[0] }
	kept := next.Keep(others).Members()
	return len(kept) == len(next.Children)-1 && slices.EqualFunc(old.Keep(others).Members(), kept, sameMember) &&
		sameBut(old.Get(path[0]), next.Get(path[0]), path[1:], want)
}

func same(a, b *syntax.Node) bool {
	if a.Kind == syntax.Map {
		return b.Kind == syntax.Map && slices.EqualFunc(a.Children, b.Children, sameMember)
	}
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Children, b.Children, same)
}

func sameMember(a, b *syntax.Node) bool { return a.Key == b.Key && same(a, b) }
