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
func Write(label string, tools []Tool, lang Language) string { return study(tools).write(label, lang) }

// Rewrite is [Write] for the tools that r was read against.
func (r *Reading) Rewrite(label string, lang Language) string { return r.write(label, lang) }

func (c *catalogue) write(label string, lang Language) string {
	w := &writer{wording: wordings()[lang], catalogue: c, hiddenNames: map[string]bool{}}
	var allowed, hidden []*capability
	for _, tool := range w.tools {
		if tool.Allowed {
			allowed = append(allowed, tool)
		} else {
			hidden = append(hidden, tool)
			w.hiddenNames[strings.ToLower(tool.Name)] = true
		}
	}
	w.allowed, w.hidden = outlineOf(allowed, lang), outlineOf(hidden, lang)
	title := w.titleOf(label)
	if title == "" || !w.holds(title+".") || w.hiddenNames[strings.ToLower(title)] {
		title = w.untitled
	}
	if len(allowed) == 0 {
		return title + w.noTools
	}
	written := w.describe(title)
	if keywords := w.keywords(); keywords != "" && w.read(written).Vague() {
		return w.describe(title + " (" + keywords + ")")
	}
	return written
}

func (w *writer) describe(title string) string {
	reads := w.reads()
	if w.allowsOnlyReads() {
		return sentences(title+w.readOnly, w.offer(w.can, reads), w.cannotWrite())
	}
	if len(reads) == 0 {
		return sentences(title+w.colon+w.offer(w.can, w.writes()), w.limit())
	}
	return sentences(title+w.colon+w.offer(w.can, reads), w.offer(w.canAlso, w.writes()), w.limit())
}

type writer struct {
	wording
	*catalogue
	allowed, hidden *outline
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
	r := w.read(sentence)
	return len(r.Overpromises()) == 0 && len(r.Contradictions()) == 0
}

// pick returns an item with the first few things of which a sentence holds.
func (w *writer) pick(actions []saying, things []thing, most int, holds func(item) bool) item {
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
	searchable, shown := w.allowed.of("search"), w.allowed.of("read")
	verbs := say("search", "read")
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
	if it := w.pick(say("read"), shown, room, w.canOffer); len(it.things) > 0 || len(items) == 0 && shown != nil {
		it.again = len(items) > 0 && len(verbs) > 1
		if items = append(items, it); !it.again {
			slices.Reverse(items) // a search on the side comes second
		}
	}
	if it := w.pick(say("export"), w.allowed.of("export"), maxWriteObjects, w.canOffer); w.allowed.of("export") != nil && w.canOffer(it) {
		items = append(items, it)
	}
	if it := w.code(true); len(it.things) == 1 && it.things[0].key == "sql" && len(items) > 0 && w.canOffer(it) {
		items = append(items, it)
	}
	return items
}

// writes lists the main writing actions, then as many more as it takes to
// disclose every tool.
func (w *writer) writes() []item {
	var items []item
	undisclosed := func(items []item) int { return len(w.read(w.offer(w.can, joined(items))).Undisclosed()) }
	if it := w.code(false); len(it.things) > 0 {
		items = append(items, it)
	}
	left := undisclosed(items)
	for _, s := range w.allowed.byImportance() {
		full := len(items) >= maxWriteActions && s.Action != act("delete")
		if s.Impact == lexicon.Reads {
			continue
		}
		if full && left == 0 {
			items[0].more = true
			continue
		}
		it := w.pick([]saying{s}, w.allowed.objects[s], maxWriteObjects, w.canOffer)
		if len(it.things) == 0 && s.Action == act("create") {
			it.actions[0] = adding(w.lang)
		}
		after := undisclosed(append(slices.Clip(items), it))
		if (after < left || !full && len(it.things) > 0) && w.canOffer(it) {
			items, left = append(items, it), after
		}
	}
	if left > 0 {
		items = append(items, item{actions: say("write")})
	}
	return joined(items)
}

// code names the kinds of code that the allowed tools run: those that only read, or the others.
func (w *writer) code(reads bool) item {
	it := item{actions: say("run")}
	for _, c := range w.allowed.tools {
		if !c.executes() && reads || !c.runsCode || (c.Effect.Effect == effect.Read) != reads {
			continue
		}
		t := thing{"code", "code"}
		switch about := slices.Concat(c.objects, c.context, c.extras, c.arguments, c.deeds[0].others, []string{c.deeds[0].key}); {
		case slices.Contains(about, "sql"), slices.Contains(about, "query"):
			t = thing{"sql", w.queries}
		case slices.Contains(about, "command"):
			t = thing{"command", w.commands}
		}
		if !slices.Contains(it.things, t) {
			it.things = append(it.things, t)
		}
	}
	return it
}

// cannotWrite is the limit of a read-only server.
func (w *writer) cannotWrite() string {
	limits := []item{{actions: say("create", "update", "delete")}}
	if w.hidden.of("send") != nil || w.hidden.of("reply") != nil {
		limits[0].actions = say("create", "update", "delete", "send")
	}
	if unread := w.pick(say("read"), w.hidden.of("read"), maxWriteObjects, w.isOut); len(unread.things) > 0 && !unread.more {
		limits = append(limits, unread)
	}
	if sentence := w.denial(limits); w.holds(sentence) {
		return sentence
	}
	return ""
}

// isOut reports whether no allowed tool comes near to doing it.
func (w *writer) isOut(it item) bool {
	r := w.read(w.offer(w.can, []item{it}))
	unmet := slices.ContainsFunc(r.statements, func(s statement) bool {
		allowed, _, _ := r.best(r.needOf(s))
		return allowed == none
	})
	return unmet && w.holds(w.denial([]item{it}))
}

// allowsKindOf keeps "cannot create anything" from standing beside "can fork repositories".
func (w *writer) allowsKindOf(a *lexicon.Action) bool {
	return slices.ContainsFunc(w.allowed.tools, func(c *capability) bool {
		return slices.ContainsFunc(c.deeds, func(d deed) bool { return d.writes() && d.action.KindOf == a })
	})
}

// limit says what only the hidden tools do, the most harmful first.
func (w *writer) limit() string {
	if len(w.hidden.tools) == 0 {
		return ""
	}
	actions := w.hidden.byImportance()
	slices.SortStableFunc(actions, func(a, b saying) int { return int(b.Impact) - int(a.Impact) })
	var limits []item
	for _, s := range actions[:min(len(actions), maxLimits*3)] {
		it := item{actions: []saying{s}}
		if s.Doubtful || s.Action == act("manage") || len(limits) == maxLimits {
			continue
		}
		if s.KindOf == nil && s.Impact > lexicon.Reads && !w.allowsKindOf(s.Action) && w.isOut(it) {
			limits = append(limits, it)
		} else if it = w.pick(it.actions, w.hidden.objects[s], maxWriteObjects-1, w.isOut); len(it.things) > 0 {
			limits = append(limits, it)
		}
	}
	if sentence := w.denial(joined(limits)); len(limits) > 0 && w.holds(sentence) {
		return sentence
	}
	return w.nothingElse
}
