package describe

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// How much a written description spells out.
const (
	maxReadObjects  = 7
	maxWriteObjects = 3
	maxWriteActions = 5
	maxLimits       = 3
)

// Write returns two or three sentences that say what the allowed tools do and
// what the server will not do. Each part is read back before it is kept, so the
// result passes the checks of [Reading].
func Write(label string, tools []Tool, lang Language) string {
	w := &writer{wording: wordings()[lang], tools: study(tools), hiddenNames: map[string]bool{}}
	var allowed, hidden []*capability
	for _, c := range w.tools {
		if c.Allowed {
			allowed = append(allowed, c)
		} else {
			hidden = append(hidden, c)
			w.hiddenNames[strings.ToLower(c.Name)] = true
		}
	}
	w.allowed, w.hidden = outlineOf(allowed), outlineOf(hidden)
	title := titleOf(label, tools)
	if title == "" || !w.holds(title+".") || w.hiddenNames[strings.ToLower(title)] {
		title = w.untitled
	}
	if len(allowed) == 0 {
		return title + w.noTools
	}
	written := w.describe(title)
	if keywords := w.keywords(); keywords != "" && read(written, w.tools).Vague() {
		return w.describe(title + " (" + keywords + ")")
	}
	return written
}

func (w *writer) describe(title string) string {
	reads := w.reads()
	if !slices.ContainsFunc(w.allowed.tools, func(c *capability) bool { return c.Effect.Effect != effect.Read }) {
		return sentences(title+w.readOnly, w.offer(w.can, reads), w.cannotWrite())
	}
	if len(reads) == 0 {
		return sentences(title+w.colon+w.offer(w.can, w.writes()), w.limit())
	}
	return sentences(title+w.colon+w.offer(w.can, reads), w.offer(w.canAlso, w.writes()), w.limit())
}

type writer struct {
	wording
	tools           []*capability
	allowed, hidden outline
	hiddenNames     map[string]bool
}

// keywords makes up for tools whose objects have no name that can be written.
// The words are plain, few and sorted, so a tool's author cannot form a sentence of them.
func (w *writer) keywords() string {
	var words []string
	for _, c := range w.allowed.tools {
		for _, word := range slices.Concat([]string{c.deeds[0].key}, c.deeds[0].others, c.objects, c.context, c.extras) {
			entry := lexicon.Lookup(word)
			telling := len(word) > 2 && entry.Verb(English).Action == nil && !entry.Object.Is(lexicon.Generic|lexicon.Facet)
			if len(words) < enoughSubstance && telling && isPlainWord(word) && !slices.Contains(words, word) && !w.hiddenNames[word] {
				words = append(words, word)
			}
		}
	}
	slices.Sort(words)
	return strings.Join(words, ", ")
}

// holds reports whether a sentence is true of the tools.
func (w *writer) holds(sentence string) bool {
	r := read(sentence, w.tools)
	return len(r.Overpromises()) == 0 && len(r.Contradictions()) == 0
}

// pick returns an item with the first few things of which a sentence holds.
func (w *writer) pick(actions []*lexicon.Action, things []thing, most int, holds func(item) bool) item {
	picked := item{actions: actions}
	for i, t := range things {
		if len(picked.things) == most || i == most*2 {
			picked.more = true
			break
		}
		if holds(item{actions: actions, things: []thing{t}}) {
			picked.things = append(picked.things, t)
		}
	}
	return picked
}

func (w *writer) canOffer(it item) bool { return w.holds(w.offer(w.can, []item{it})) }

// reads lists what can be searched, what can only be read, and what can be exported.
func (w *writer) reads() []item {
	objects := w.allowed.objectsOf()
	search, show, export := act("search"), act("read"), act("export")
	searchable, shown := objects[search], objects[show]
	verbs := []*lexicon.Action{search, show}
	switch {
	case shown == nil:
		verbs = verbs[:1]
	case searchable != nil && len(searchable) == 0 && len(shown) <= maxReadObjects: // a search of everything
		searchable = shown
	case len(shown) > 0 && !slices.Contains(searchable, shown[0]) &&
		!slices.ContainsFunc(searchable, func(t thing) bool { return slices.Contains(shown, t) }):
		verbs = verbs[:1]
	}
	var items []item
	if it := w.pick(verbs, searchable, maxReadObjects-2, w.canOffer); len(it.things) > 0 ||
		searchable != nil && len(shown) == 0 && w.canOffer(it) {
		items = append(items, it)
		shown = slices.DeleteFunc(slices.Clone(shown), func(t thing) bool { return slices.Contains(it.things, t) })
	}
	room := maxReadObjects
	if len(items) > 0 {
		room -= len(items[0].things)
	}
	if it := w.pick([]*lexicon.Action{show}, shown, room, w.canOffer); len(it.things) > 0 || len(items) == 0 && shown != nil {
		it.again = len(items) > 0 && len(verbs) > 1
		if items = append(items, it); !it.again {
			slices.Reverse(items) // a search on the side comes second
		}
	}
	if it := w.pick([]*lexicon.Action{export}, objects[export], maxWriteObjects, w.canOffer); objects[export] != nil && w.canOffer(it) {
		items = append(items, it)
	}
	return items
}

// writes lists the main writing actions, then as many more as it takes to
// disclose every tool.
func (w *writer) writes() []item {
	objects := w.allowed.objectsOf()
	var items []item
	undisclosed := func(items []item) int { return len(read(w.offer(w.can, joined(items)), w.tools).Undisclosed()) }
	if slices.ContainsFunc(w.allowed.tools, func(c *capability) bool { return c.runsCode && c.Effect.Effect != effect.Read }) {
		items = append(items, item{actions: []*lexicon.Action{act("run")}, things: w.code()})
	}
	left := undisclosed(items)
	for _, a := range byImportance(objects) {
		full := len(items) >= maxWriteActions
		if a.Impact == lexicon.Reads {
			continue
		}
		if full && left == 0 && a != act("delete") {
			items[0].more = true
			continue
		}
		it := w.pick([]*lexicon.Action{a}, objects[a], maxWriteObjects, w.canOffer)
		after := undisclosed(append(slices.Clip(items), it))
		if (after < left || (!full || a == act("delete")) && len(it.things) > 0) && w.canOffer(it) {
			items, left = append(items, it), after
		}
	}
	// A verb with no object goes last, or it would seem to share the next one's.
	isBare := func(it item) bool { return len(it.things) == 0 && !takesData(it.actions[0]) }
	bare := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return !isBare(it) })
	if items = append(slices.DeleteFunc(items, isBare), bare...); undisclosed(items) > 0 {
		items = append(slices.DeleteFunc(items, isBare), item{actions: []*lexicon.Action{act("write")}})
	}
	return joined(items)
}

// code names the kinds of code that the allowed tools run.
func (w *writer) code() []thing {
	var things []thing
	for _, c := range w.allowed.tools {
		t := thing{"code", [2]string{"code", "code"}}
		switch about := slices.Concat(c.objects, c.context, c.extras, c.arguments, c.deeds[0].others, []string{c.deeds[0].key}); {
		case slices.Contains(about, "sql"), slices.Contains(about, "query"):
			t = thing{"sql", [2]string{"database queries", "requêtes sur la base"}}
		case slices.Contains(about, "command"):
			t = thing{"command", [2]string{"commands", "commandes système"}} //nolint:misspell // French
		}
		if c.runsCode && c.Effect.Effect != effect.Read && !slices.Contains(things, t) {
			things = append(things, t)
		}
	}
	return things
}

// cannotWrite is the limit of a read-only server.
func (w *writer) cannotWrite() string {
	limits := []item{{actions: []*lexicon.Action{act("create"), act("update"), act("delete")}}}
	if hidden := w.hidden.objectsOf(); hidden[act("send")] != nil || hidden[act("reply")] != nil {
		limits[0].actions = append(limits[0].actions, act("send"))
	}
	if unread := w.pick([]*lexicon.Action{act("read")}, w.hidden.objectsOf()[act("read")], maxWriteObjects, w.isOut); len(unread.things) > 0 && !unread.more {
		limits = append(limits, unread)
	}
	if sentence := w.denial(limits); w.holds(sentence) {
		return sentence
	}
	return ""
}

// isOut reports whether no allowed tool comes near to doing it.
func (w *writer) isOut(it item) bool {
	r := read(w.offer(w.can, []item{it}), w.tools)
	unmet := slices.ContainsFunc(r.statements, func(s statement) bool {
		allowed, _, _ := r.best(r.needOf(s))
		return allowed == none
	})
	return unmet && w.holds(w.denial([]item{it}))
}

// limit says what only the hidden tools do, the most harmful first.
func (w *writer) limit() string {
	if len(w.hidden.tools) == 0 {
		return ""
	}
	objects := w.hidden.objectsOf()
	actions := byImportance(objects)
	slices.SortStableFunc(actions, func(a, b *lexicon.Action) int { return int(b.Impact) - int(a.Impact) })
	var limits []item
	for _, a := range actions[:min(len(actions), maxLimits*3)] {
		it := item{actions: []*lexicon.Action{a}}
		if a.Doubtful || a == act("manage") || len(limits) == maxLimits {
			continue
		}
		if (a.KindOf == nil && a.Impact > lexicon.Reads) && w.isOut(it) {
			limits = append(limits, it)
		} else if it = w.pick(it.actions, objects[a], maxWriteObjects-1, w.isOut); len(it.things) > 0 {
			limits = append(limits, it)
		}
	}
	if sentence := w.denial(joined(limits)); len(limits) > 0 && w.holds(sentence) {
		return sentence
	}
	return w.nothingElse
}
