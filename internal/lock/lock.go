// Package lock reads and writes tamis.lock, the definitions that a person has approved.
package lock

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/safefile"
)

// File is the content of a lock.
type File struct {
	Path    string
	Servers map[string]*Entry // by label
}

// Entry is what was approved of one server.
type Entry struct {
	Approved *catalog.Catalog // the allowed tools as published, and the instructions
	Hidden   []string         // the names of the other tools, sorted
}

// Beside returns the path of the lock that goes with a config file.
func Beside(configPath string) string { return filepath.Join(filepath.Dir(configPath), "tamis.lock") }

// Load reads the lock at path. If there is none it returns nil, which pins nothing.
func Load(path string) (*File, error) {
	// A link that leads nowhere is a lock that was lost, not one that was never made.
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Save writes the lock atomically.
func (f *File) Save() error { return safefile.Write(f.Path, f.Encode(), 0o644) }

// Entry returns the entry of the server with this label, or nil. f may be nil.
func (f *File) Entry(label string) *Entry {
	if f == nil {
		return nil
	}
	return f.Servers[label]
}

// Pins returns what holds the server with this label to the lock, or nil if f is.
// Of a server outside the lock nothing is approved, or renaming one would drop its pins.
func (f *File) Pins(label string) *policy.Pins {
	if f == nil {
		return nil
	}
	pins := &policy.Pins{At: policy.Position{File: f.Path}, Approved: new(catalog.Catalog)}
	if entry := f.Servers[label]; entry != nil {
		pins.Approved = entry.Approved
	}
	return pins
}

// Labels returns the locked servers, sorted.
func (f *File) Labels() []string { return slices.Sorted(maps.Keys(f.Servers)) }

// Approve returns the entry for a grant that no lock has pinned. A definition
// that differs from the previous entry's only in its key order keeps that order.
func Approve(grant *policy.Grant, previous *Entry) *Entry {
	entry := &Entry{Approved: &catalog.Catalog{Instructions: grant.Catalog.Instructions}}
	for _, tool := range grant.Catalog.Tools {
		if grant.Lookup(tool.Name) == nil {
			entry.Hidden = append(entry.Hidden, tool.Name)
			continue
		}
		if previous != nil {
			if old := previous.Approved.Lookup(tool.Name); old != nil && old.Digest() == tool.Digest() {
				tool = old
			}
		}
		entry.Approved.Tools = append(entry.Approved.Tools, tool)
	}
	return entry
}

// Catalog stands in for the server where it cannot be asked. Of a hidden tool
// only the name is known, so it is taken to have whatever arguments the scopes limit.
func (e *Entry) Catalog(scopes ...*policy.Scope) *catalog.Catalog {
	var definitions []jsontext.Value
	for _, tool := range e.Approved.Tools {
		definitions = append(definitions, tool.Raw)
	}
	for _, name := range e.Hidden {
		schema := map[string]any{"type": "object", "properties": limitedArguments(name, scopes)}
		definitions = append(definitions, rawjson.Of(map[string]any{"name": name, "inputSchema": schema}))
	}
	return catalog.New(definitions, e.Approved.Instructions)
}

func limitedArguments(tool string, scopes []*policy.Scope) map[string]struct{} {
	arguments := map[string]struct{}{}
	for _, scope := range scopes {
		for _, rule := range scope.Rules {
			for _, argument := range rule.Arguments {
				if rule.Name.Match(tool) {
					arguments[argument.Name] = struct{}{}
				}
			}
		}
	}
	return arguments
}
