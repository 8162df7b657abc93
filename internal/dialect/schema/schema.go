// Package schema rewrites a tool's JSON Schema into one that a provider accepts.
//
// A rewrite only ever loosens what the model is held to, and says in words what
// it takes away. The gate still checks arguments against the schema as published.
package schema

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/dialect/provider"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Note is one change to a schema.
type Note struct {
	Path    string // a JSON Pointer to the schema that changed; "" is the root
	Message string
	// Lossy is set if the provider no longer enforces something. Other changes
	// say the same thing another way.
	Lossy bool
}

const anyArguments = `{"type":"object","properties":{}}`

// Rewrite returns raw as the rules want it, and what it changed. The result is
// always an object schema with properties, and depends on nothing but the
// arguments. A schema that needs no change is returned as it is.
func Rewrite(raw jsontext.Value, rules provider.SchemaRules) (jsontext.Value, []Note) {
	if rawjson.Absent(raw) {
		return jsontext.Value(anyArguments), nil
	}
	r := rewriter{rules: rules}
	root, err := parse(raw)
	if err != nil || !root.is('{') {
		r.note("", !root.is('t'), "replaced by a plain object: it is not a schema object")
		return jsontext.Value(anyArguments), r.notes
	}
	out := r.adapt(r.root(r.resolve(root)), "", "")
	if len(r.notes) == 0 && raw.IsValid() {
		return raw, nil
	}
	return out.append(nil), r.notes
}

// Close returns the schema of an answer with every object closed and every
// bound restated in words, which is all that some providers can enforce.
func Close(raw jsontext.Value) jsontext.Value {
	root, err := parse(raw)
	if err != nil || !root.is('{') {
		return raw // the provider will say what is wrong
	}
	r := rewriter{closing: true, rules: provider.SchemaRules{
		InlineRefs: "cyclic", Patterns: "simple", DropLimits: true, NoTupleItems: true,
		DropKeywords: []string{"oneOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems"},
	}}
	return r.adapt(r.resolve(root), "", "").append(nil)
}

// cacheBytes is how much a [Cache] takes in before it forgets what has not been used since.
const cacheBytes = 8 << 20

// Cache remembers the rewrites for one set of rules. It is safe for concurrent use.
type Cache struct {
	rules provider.SchemaRules

	mu            sync.Mutex
	recent, older map[string]jsontext.Value
	size          int // of recent
}

// NewCache returns an empty Cache.
func NewCache(rules provider.SchemaRules) *Cache {
	return &Cache{rules: rules, recent: make(map[string]jsontext.Value)}
}

// Rewrite is [Rewrite] without the notes. The result must not be modified.
func (c *Cache) Rewrite(raw jsontext.Value) jsontext.Value {
	c.mu.Lock()
	out, isRecent := c.recent[string(raw)]
	if !isRecent {
		out = c.older[string(raw)]
	}
	c.mu.Unlock()
	if isRecent {
		return out
	}
	if out == nil {
		out, _ = Rewrite(raw.Clone(), c.rules) // raw may be a slice of a whole catalogue
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size > cacheBytes {
		c.recent, c.older, c.size = make(map[string]jsontext.Value), c.recent, 0
	}
	c.recent[string(raw)] = out
	c.size += len(raw) + len(out)
	return out
}
