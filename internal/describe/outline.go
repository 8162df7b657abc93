package describe

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// item is an action on some objects: one part of a written sentence.
type item struct {
	actions []*lexicon.Action
	things  []thing
	more    bool // there are further objects than these
}

// thing is a kind of object, as it can be written.
type thing struct {
	key    string
	plural [2]string
}

// outline is what a set of tools does, the most important first.
type outline struct {
	tools  []*capability
	things map[string]thing
	weight map[string]int // how much of the server is about each thing
}

func outlineOf(tools []*capability) outline {
	o := outline{tools, map[string]thing{}, map[string]int{}}
	spellings := map[string]int{}
	for _, c := range tools {
		seen := map[string]bool{}
		for _, d := range c.deeds {
			if d.made || seen[d.key] || !c.nameable(d) {
				continue
			}
			seen[d.key] = true
			o.weight[d.key] += prominence(d)
			if len(d.others) > 0 {
				o.weight[d.others[0]]++
			}
			t := thingOf(d)
			spellings[t.plural[English]] += min(len(d.head.Text)/4, 1) // abbreviations have no vote
			if known, ok := o.things[d.key]; !ok || spellings[t.plural[English]] > spellings[known.plural[English]] {
				o.things[d.key] = t
			}
		}
	}
	return o
}

func prominence(d deed) int {
	switch {
	case d.head.Object == nil, d.head.Object.Is(lexicon.Facet):
		return 1
	case len(d.others) > 0:
		return 2
	}
	return 4
}

// nameable reports whether a deed's object may be written down. Tool text is
// untrusted, so it must be in the lexicon, or else one plain word that both the
// name and the description use.
func (c *capability) nameable(d deed) bool {
	if d.head.Object != nil {
		return !d.head.Object.Is(lexicon.Facet) || d.key == "status"
	}
	return isPlainWord(d.key) && len(d.key) > 3 && d.head.Verb(English).Action == nil && rolesOf(d.head) == 0 &&
		!strings.HasSuffix(d.key, "ing") && (slices.Contains(c.objects, d.key) || c.Description == "")
}

func isPlainWord(s string) bool {
	return len(s) >= 2 && len(s) <= 20 && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.Is(unicode.Latin, r) })
}

// thingOf keeps the tool's own English word, so that a server of merge requests
// is not said to have pull requests.
func thingOf(d deed) thing {
	object, word := d.head.Object, d.head.Text
	if object == nil {
		plural := lexicon.Pluralise(d.key, English)
		return thing{d.key, [2]string{plural, plural}}
	}
	t := thing{d.key, object.Plural}
	if !d.head.Plural {
		word = lexicon.Pluralise(word, English)
	}
	if entry := lexicon.Lookup(word); entry.Object == object && entry.Nouns[English] && len(d.head.Text) > 4 && word != "e mails" && !object.Is(lexicon.Code) {
		t.plural[English] = word
		if entry.Nouns[French] && strings.Contains(word, " ") {
			t.plural[French] = word
		}
	}
	return t
}

// spoken returns the action to write for a deed, or nil if it goes without saying.
func (c *capability) spoken(d deed) *lexicon.Action {
	switch a := d.action; {
	case a == nil && c.writes():
		return act("manage")
	case a == nil, d.made, c.runsCode && c.Effect.Effect != effect.Read:
		return nil
	case a == act("search") || a == act("export"):
		return a
	case a.Impact == lexicon.Reads:
		return act("read")
	case a == act("save"), a == act("write"), a == act("manage") && len(c.deeds) > 1 && c.deeds[0].writes() && c.deeds[len(c.deeds)-1].action != a:
		return nil
	case a.Doubtful && !c.surelyWrites() && a != act("run") && a != act("generate"):
		return nil
	case a == act("email"):
		return act("send")
	default:
		return a
	}
}

// objectsOf returns, for each action, the things that the tools do it to.
func (o outline) objectsOf() map[*lexicon.Action][]thing {
	keys := map[*lexicon.Action]map[string]bool{}
	for _, c := range o.tools {
		for _, d := range c.deeds {
			a := c.spoken(d)
			if a == nil {
				continue
			}
			if keys[a] == nil {
				keys[a] = map[string]bool{}
			}
			if c.nameable(d) && (a.Makes == nil || a.Makes.Name != d.key) {
				keys[a][d.key] = true
			}
		}
	}
	objects := map[*lexicon.Action][]thing{}
	for a, set := range keys {
		objects[a] = o.ranked(slices.Collect(maps.Keys(set)))
	}
	return objects
}

func (o outline) ranked(keys []string) []thing {
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(o.weight[b]-o.weight[a], strings.Compare(a, b)) })
	things := make([]thing, 0, len(keys))
	for _, key := range slices.Compact(keys) {
		things = append(things, o.things[key])
	}
	return things
}

// byImportance orders actions as a reader expects them: the plain ones first,
// deletion last.
func byImportance(objects map[*lexicon.Action][]thing) []*lexicon.Action {
	order := []string{"search", "read", "export", "create", "update", "send", "merge", "deploy", "refund", "pay", "publish", "reply", "comment", "assign", "run"}
	rank := func(a *lexicon.Action) int {
		if i := slices.Index(order, a.Name); i >= 0 {
			return i
		}
		return len(order) * int(a.Impact)
	}
	return slices.SortedFunc(maps.Keys(objects), func(a, b *lexicon.Action) int {
		return cmp.Or(rank(a)-rank(b), len(objects[b])-len(objects[a]), strings.Compare(a.Name, b.Name))
	})
}

// joined merges the items that have the same objects: "create and update tickets".
func joined(items []item) []item {
	var merged []item
	for _, it := range items {
		i := slices.IndexFunc(merged, func(m item) bool { return slices.Equal(m.things, it.things) })
		if i < 0 {
			merged = append(merged, it)
			continue
		}
		merged[i].actions = append(slices.Clip(merged[i].actions), it.actions...)
		merged[i].more = merged[i].more && it.more
	}
	return merged
}
