package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxUnrolled is how often a definition may appear inside itself.
	maxUnrolled = 2
	// Inlining may add minGrowth bytes and growthFactor times the schema's size.
	// References that double at each level would otherwise add gigabytes.
	minGrowth    = 32 << 10
	growthFactor = 4
	maxRefDepth  = 32
)

// resolver finds the targets of references. It never looks outside the schema.
type resolver struct {
	*rewriter
	document *node
	targets  map[string]*node // by "#" and a pointer or an anchor, or by $id
	annexes  map[string]bool  // the root's members that hold targets but are not keywords
	moves    *bool            // see mayMove

	open     []*node // the definitions being inlined
	depth    int     // how many of those there may be
	budget   int
	overflow bool
}

// resolve returns a well-formed copy of root in which every reference has its
// definition, or none is left.
func (r *rewriter) resolve(root *node) *node {
	root = r.repair(root, "")
	res := &resolver{rewriter: r, document: root, targets: make(map[string]*node), annexes: make(map[string]bool)}
	var refs []string
	res.index(root, "#", &refs)
	for _, ref := range refs {
		res.target(ref) // finds the annexes
	}
	always := r.rules.InlineRefs == "always" || r.drops("$ref") || r.drops("$defs") || r.drops("definitions")
	switch {
	case len(refs) == 0 && (!always || !root.has("$defs") && !root.has("definitions")):
		return root
	case always, len(res.annexes) > 0, res.rootDependsOnRefs(), slices.ContainsFunc(refs, res.isFragile),
		r.rules.InlineRefs == "cyclic" && res.isCyclic(root, make(map[*node]bool)):
		return res.inlineAll()
	}
	return res.dropDangling(root, "")
}

func (res *resolver) index(n *node, pointer string, refs *[]string) {
	res.targets[pointer] = n
	if !n.is('{') {
		return
	}
	if anchor := n.get("$anchor").text(); anchor != "" {
		res.targets["#"+anchor] = n
	}
	if id := n.get("$id").text(); id != "" && res.targets[id] == nil {
		res.targets[id] = n
	}
	if n.has("$ref") {
		*refs = append(*refs, n.get("$ref").text())
	}
	mapChildren(n.clone(), func(child *node, _, step string) *node {
		res.index(child, pointer+step, refs)
		return child
	})
}

func (res *resolver) target(ref string) *node {
	if id := res.document.get("$id").text(); id != "" && strings.HasPrefix(ref, id+"#") {
		ref = ref[len(id):]
	}
	if unescaped, err := url.PathUnescape(ref); err == nil && res.targets[ref] == nil {
		ref = unescaped
	}
	n, known := res.targets[ref]
	if !known {
		n = res.elsewhere(ref)
		res.targets[ref] = n
	}
	return n
}

// elsewhere follows a pointer through members that are not keywords, such as
// OpenAPI's components.
func (res *resolver) elsewhere(ref string) *node {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	n := res.document
	for step := range strings.SplitSeq(pointer, "/") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.elements()) {
			n = n.items[i]
		} else {
			n = n.get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	if !n.is('{') {
		return nil
	}
	first, _, _ := strings.Cut(pointer, "/")
	res.annexes[first] = shapeOf(first) == data
	return res.repair(n, ref[1:])
}

// isFragile reports whether a reference points to a place that this rewrite may move.
func (res *resolver) isFragile(ref string) bool {
	isDefinition := strings.Count(ref, "/") == 2 && (strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/"))
	return !isDefinition && res.target(ref) != nil && res.mayMove()
}

// mayMove reports whether the rules change anything in this schema.
func (res *resolver) mayMove() bool {
	if res.moves == nil {
		trial := rewriter{rules: res.rules, closing: res.closing}
		trial.adapt(trial.root(res.document), "", "")
		res.moves = new(len(trial.notes) > 0)
	}
	return *res.moves
}

// rootDependsOnRefs reports whether the root's own properties lie behind a reference.
func (res *resolver) rootDependsOnRefs() bool {
	var behind func(n *node) bool
	behind = func(n *node) bool {
		return n.has("$ref") || slices.ContainsFunc(branches(n), behind)
	}
	return res.document.has("$ref") || res.rules.RootUnions != "any" && behind(res.document)
}

// isCyclic reports whether a reference under n leads back to where it stands.
// In state, true marks the schemas on the way here and false those found sound.
func (res *resolver) isCyclic(n *node, state map[*node]bool) bool {
	if onTheWay, seen := state[n]; seen || !n.is('{') {
		return onTheWay
	}
	state[n] = true
	cyclic := n.has("$ref") && res.isCyclic(res.target(n.get("$ref").text()), state)
	mapChildren(n.clone(), func(child *node, _, _ string) *node {
		cyclic = cyclic || res.isCyclic(child, state)
		return child
	})
	state[n] = false
	return cyclic
}

func (res *resolver) dropDangling(n *node, path string) *node {
	if !n.is('{') {
		return n
	}
	n = n.clone()
	if ref := n.get("$ref"); ref != nil && res.target(ref.text()) == nil {
		res.dangling(n.take("$ref"), path)
	}
	mapChildren(n, func(child *node, _, step string) *node { return res.dropDangling(child, path+step) })
	return n
}

func (res *resolver) dangling(ref *node, path string) {
	res.note(path, true, "$ref "+ref.String()+" removed: the schema does not define it")
}

// inlineAll inlines as deep as the budget allows, to the same depth everywhere.
func (res *resolver) inlineAll() *node {
	res.note("", false, "references replaced by their definitions")
	notes := res.notes
	for res.depth = maxRefDepth; ; res.depth = res.depth * 2 / 3 {
		res.notes, res.overflow = slices.Clip(notes), false
		res.budget = minGrowth + growthFactor*res.document.size()
		out := res.inline(res.document, "")
		if !res.overflow || res.depth == 1 {
			return out
		}
	}
}

func (res *resolver) inline(n *node, path string) *node {
	if !n.is('{') {
		return n
	}
	n = n.clone()
	n.members = slices.DeleteFunc(n.members, func(m member) bool {
		return slices.Contains([]string{"$defs", "definitions", "$id", "$anchor"}, m.name) || path == "" && res.annexes[m.name]
	})
	ref := n.take("$ref")
	mapChildren(n, func(child *node, _, step string) *node { return res.inline(child, path+step) })
	if ref == nil {
		return n
	}
	target := res.target(ref.text())
	switch {
	case target == nil:
		res.dangling(ref, path)
		return n
	case !res.affords(target):
		res.note(path, true, "$ref "+ref.String()+" cut short: it is recursive or too large to inline")
		return merge(stub(target), n)
	}
	res.open = append(res.open, target)
	definition := res.inline(target, path)
	res.open = res.open[:len(res.open)-1]
	return merge(definition, n)
}

func (res *resolver) affords(target *node) bool {
	unrolled := 0
	for _, open := range res.open {
		if open == target {
			unrolled++
		}
	}
	if unrolled >= maxUnrolled || len(res.open) >= res.depth || res.overflow {
		return false
	}
	res.budget -= target.size()
	res.overflow = res.budget < 0
	return !res.overflow
}

// stub stands for a definition that is not inlined.
func stub(definition *node) *node {
	if t := definition.get("type"); t != nil {
		return object(member{"type", t})
	}
	if definition.has("properties") {
		return object(member{"type", str("object")})
	}
	return object()
}
