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
	title := titleOf(label)
	if title == "" || !w.holds(title+".") || w.hiddenNames[strings.ToLower(title)] {
		title = w.untitled
	}
	if len(allowed) == 0 {
		return title + w.noTools
	}
	reads := w.reads()
	if !slices.ContainsFunc(allowed, func(c *capability) bool { return c.Effect.Effect != effect.Read }) {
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

func (w *writer) reads() []item {
	objects := w.allowed.objectsOf()
	search, show, export := act("search"), act("read"), act("export")
	var keys []string
	for _, t := range slices.Concat(objects[search], objects[show]) {
		keys = append(keys, t.key)
	}
	var items []item
	if objects[search] != nil || objects[show] != nil {
		it := w.pick([]*lexicon.Action{show}, w.allowed.ranked(keys), maxReadObjects, w.canOffer)
		searchable := 0
		for _, t := range it.things {
			if slices.Contains(objects[search], t) {
				searchable++
			}
		}
		both := item{[]*lexicon.Action{search, show}, it.things, it.more}
		if objects[show] == nil {
			both.actions = both.actions[:1]
		}
		switch {
		case objects[search] == nil:
			items = append(items, it)
		case (searchable*2 >= len(it.things) || len(objects[search]) == 0) && w.canOffer(both):
			items = append(items, both)
		default:
			it.things = slices.DeleteFunc(it.things, func(t thing) bool { return !slices.Contains(objects[show], t) })
			items = append(items, it, w.pick([]*lexicon.Action{search}, objects[search], maxWriteObjects, w.canOffer))
		}
	}
	if objects[export] != nil {
		items = append(items, w.pick([]*lexicon.Action{export}, objects[export], maxWriteObjects, w.canOffer))
	}
	return slices.DeleteFunc(items, func(it item) bool {
		return !w.canOffer(it) || len(it.things) == 0 && len(items) > 1 && it.actions[0] == search
	})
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
		if a.Impact == lexicon.Reads || full && left == 0 {
			continue
		}
		it := w.pick([]*lexicon.Action{a}, objects[a], maxWriteObjects, w.canOffer)
		after := undisclosed(append(slices.Clip(items), it))
		if (after < left || !full && len(it.things) > 0) && w.canOffer(it) {
			items, left = append(items, it), after
		}
	}
	if left > 0 {
		items = append(items, item{actions: []*lexicon.Action{act("write")}})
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
			t = thing{"command", [2]string{"commands", "commandes système"}}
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
	if send := act("send"); w.hidden.objectsOf()[send] != nil {
		limits[0].actions = append(limits[0].actions, send)
	}
	if sentence := w.denial(limits); w.holds(sentence) {
		return sentence
	}
	return ""
}

// limit says what only the hidden tools do, the most harmful first.
func (w *writer) limit() string {
	if len(w.hidden.tools) == 0 {
		return ""
	}
	isOut := func(it item) bool {
		r := read(w.offer(w.can, []item{it}), w.tools)
		unmet := slices.ContainsFunc(r.statements, func(s statement) bool { allowed, _, _ := r.best(r.needOf(s)); return allowed == none })
		return unmet && w.holds(w.denial([]item{it}))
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
		if (a.KindOf == nil && a.Impact > lexicon.Reads) && isOut(it) {
			limits = append(limits, it)
		} else if it = w.pick(it.actions, objects[a], maxWriteObjects-1, isOut); len(it.things) > 0 {
			it.more = false
			limits = append(limits, it)
		}
	}
	if sentence := w.denial(joined(limits)); len(limits) > 0 && w.holds(sentence) {
		return sentence
	}
	return w.nothingElse
}
