package lock

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// version is that of the format which Encode writes.
const version = 1

type document struct {
	Version int               `json:"version"`
	Servers map[string]record `json:"servers"`
}

type record struct {
	Instructions string           `json:"instructions,omitzero"`
	Tools        []jsontext.Value `json:"tools"`
	Hidden       []string         `json:"hidden,omitempty"`
}

// Parse reads a lock. What it cannot read whole it refuses, with a *config.Error.
func Parse(path string, data []byte) (*File, error) {
	data = text.Decode(data)
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, damaged(path, data, err)
	}
	if header.Version > version {
		return nil, &config.Error{
			At:      policy.Position{File: path},
			Message: fmt.Sprintf("the lock has version %d, and this Tamis reads version %d; upgrade Tamis", header.Version, version),
		}
	}
	var doc document
	if err := json.Unmarshal(data, &doc, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, damaged(path, data, err)
	}
	if doc.Version != version || doc.Servers == nil {
		return nil, damaged(path, data, errors.New(`it needs "version" and "servers"`))
	}
	f := &File{Path: path, Servers: make(map[string]*Entry, len(doc.Servers))}
	for label, r := range doc.Servers {
		approved := catalog.New(r.Tools, r.Instructions)
		if len(approved.Skipped) > 0 {
			return nil, damaged(path, data, fmt.Errorf("server %q: %w", label, approved.Skipped[0]))
		}
		slices.Sort(r.Hidden)
		f.Servers[label] = &Entry{approved, slices.Compact(r.Hidden)}
	}
	return f, nil
}

func damaged(path string, data []byte, cause error) error {
	at, problem := policy.Position{File: path}, cause.Error()
	if e, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
		at.Line, at.Column = text.Locate(data, e.ByteOffset)
		problem = e.Err.Error()
	} else if e, ok := errors.AsType[*json.SemanticError](cause); ok {
		at.Line, at.Column = text.Locate(data, e.ByteOffset)
		problem = fmt.Sprintf("what stands at %q does not belong in a lock", e.JSONPointer)
	}
	return &config.Error{At: at, Message: "the lock is damaged (" + problem + "); restore it, or delete it and run tamis lock"}
}

// Encode returns the lock as JSON that is meant to be read in a review.
func (f *File) Encode() []byte {
	doc := document{version, make(map[string]record, len(f.Servers))}
	for label, entry := range f.Servers {
		r := record{Instructions: entry.Approved.Instructions, Hidden: entry.Hidden}
		for _, tool := range entry.Approved.Tools {
			r.Tools = append(r.Tools, unescaped(tool.Raw))
		}
		doc.Servers[label] = r
	}
	return reviewable(doc)
}

// unescaped spells "\u00e9" as "é". A value that is not valid Unicode would
// change, and is left as it is.
func unescaped(v jsontext.Value) jsontext.Value {
	v = v.Clone()
	_ = v.Format() // which changes nothing if it fails
	return v
}

// reviewable encodes v on indented lines, with an escape for each character that would not show.
func reviewable(v any) []byte {
	encoded, err := json.Marshal(v, json.Deterministic(true), jsontext.WithIndent("  "),
		jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("lock: encoding definitions that were already parsed: %v", err))
	}
	return append(text.EscapeJSON(encoded, text.IsInvisible), '\n')
}
