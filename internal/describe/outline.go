package describe

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// item is an action on some objects: one part of a written sentence.
type item struct {
	actions []*lexicon.Action
	things  []thing
	again   bool // its verb was used just before, so a synonym reads better
	more    bool // there are further objects than these
}

// isDirect is false for verbs that cannot share an object in French: "répondre aux".
func (it item) isDirect() bool {
	return !slices.Contains([]string{"reply", "react", "click"}, it.actions[0].Name)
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
		for i, d := range c.deeds {
			if d.made || i > 0 && c.deeds[i-1].key == d.key {
				continue
			}
			o.weight[d.key] += prominence(d)
			if len(d.others) > 0 {
				o.weight[d.others[0]]++
			}
			if t, ok := thingOf(d); ok {
				spellings[t.plural[English]] += min(len(d.head.Text)/4, 1) // abbreviations have no vote
				if known, ok := o.things[d.key]; !ok || spellings[t.plural[English]] > spellings[known.plural[English]] {
					o.things[d.key] = t
				}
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

func isPlainWord(s string) bool {
	return len(s) >= 2 && len(s) <= 20 && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.Is(unicode.Latin, r) })
}

// thingOf returns a deed's object, if it may be written down. Tool text is
// untrusted, so it must be in the lexicon or else be one plain plural word. The
// tool's own English word is kept: a server of merge requests has no pull requests.
func thingOf(d deed) (thing, bool) {
	object, word := d.head.Object, d.head.Text
	if object == nil {
		return thing{d.key, [2]string{word, word}}, d.head.IsPlural() && isPlainWord(word) && !d.head.Knows(English) && rolesOf(d.head) == 0
	}
	t := thing{d.key, object.Plural}
	if !d.head.Plural {
		word = lexicon.Pluralise(word, English)
	}
	own, _ := lexicon.First(text.Words(word))
	if own.Object == object && own.Plural && own.Knows(English) && len(d.head.Text) > 4 && d.key != "email" {
		t.plural[English] = word
		if own.Knows(French) && strings.Contains(word, " ") {
			t.plural[French] = word
		}
	}
	return t, !object.Is(lexicon.Facet|lexicon.Code) && d.key != "query" || d.key == "status"
}

// notable are the actions worth a verb of their own, in the order that a reader
// expects them. The others are written as their family: to star is to update.
const notable = `search read export create update send merge deploy refund pay book order publish reply comment assign
	approve close commit push upload share invite move rename archive enable disable run restart stop click cancel revoke delete`

// spoken returns the action to write for a deed, or nil if it goes without saying.
func (c *capability) spoken(d deed) *lexicon.Action {
	switch a := d.action; {
	case a == nil && c.writes():
		return act("manage")
	case a == nil, d.made, c.runsCode && c.Effect.Effect != effect.Read:
		return nil
	case a == act("save"), a.Family() == act("write") && len(c.deeds) > 1:
		return nil // the deeds beside it say more
	case a.Doubtful && a.Impact > lexicon.Reads && !c.surelyWrites() && a != act("run"):
		return nil
	case a == act("kill"):
		return act("stop")
	case a == act("trigger"), a == act("start") && d.key == "":
		return act("run")
	case a == act("start"), a == act("manage"), slices.Contains(strings.Fields(notable), a.Name):
		return a
	default:
		return a.Family()
	}
}

// objectsOf returns, for each action, the things that the tools do it to.
func (o outline) objectsOf() map[*lexicon.Action][]thing {
	keys := map[*lexicon.Action][]string{}
	for _, c := range o.tools {
		for _, d := range c.deeds {
			a := c.spoken(d)
			_, nameable := o.things[d.key]
			switch {
			case a == nil:
			case nameable && (a.Makes == nil || a.Makes.Name != d.key) && !strings.HasPrefix(d.key, a.Name):
				keys[a] = append(keys[a], d.key)
			default:
				keys[a] = append(keys[a], []string{}...)
			}
		}
	}
	objects := map[*lexicon.Action][]thing{}
	for a := range keys {
		objects[a] = o.ranked(keys[a])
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
	order := strings.Fields(notable)
	rank := func(a *lexicon.Action) int {
		if i := slices.Index(order, a.Name); i >= 0 {
			return i
		}
		return slices.Index(order, "stop")
	}
	return slices.SortedFunc(maps.Keys(objects), func(a, b *lexicon.Action) int {
		return cmp.Or(rank(a)-rank(b), len(objects[b])-len(objects[a]), strings.Compare(a.Name, b.Name))
	})
}

// joined merges the items that have the same objects: "create and update tickets".
func joined(items []item) []item {
	var merged []item
	for _, it := range items {
		i := slices.IndexFunc(merged, func(m item) bool { return slices.Equal(m.things, it.things) && m.isDirect() && it.isDirect() })
		if i < 0 {
			merged = append(merged, it)
			continue
		}
		merged[i].actions = append(slices.Clip(merged[i].actions), it.actions...)
		merged[i].more = merged[i].more || it.more
	}
	return merged
}
