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

// saying is an action, and the verb to write for it if that is not its usual one.
type saying struct {
	*lexicon.Action
	verb string
}

func say(names ...string) []saying {
	sayings := make([]saying, len(names))
	for i, name := range names {
		sayings[i].Action = act(name)
	}
	return sayings
}

// item is an action on some objects: one part of a written sentence.
type item struct {
	actions []saying
	things  []thing
	again   bool // its verb was used just before, so a synonym reads better
	more    bool // there are further objects than these
}

// isDirect is false for verbs that cannot share an object in French: "répondre aux".
func (it item) isDirect() bool {
	return !slices.Contains([]string{"reply", "react", "click", "switch", "link"}, it.actions[0].Name)
}

// isAboutData tells the verbs that take "data" for want of an object from those that take "operations".
func (it item) isAboutData() bool {
	return it.actions[0].Family() != act("run") && it.actions[0].Action != act("cancel")
}

// thing is a kind of object, as it is written.
type thing struct{ key, plural string }

// outline is what a set of tools does, in one language.
type outline struct {
	tools  []*capability
	lang   Language
	things map[string]thing
	weight map[string]int // how much of the server is about each thing
	// objects are the things that each action is done to, the most important first.
	// They are empty, but not nil, if none has a name that can be written.
	objects map[saying][]thing
}

func outlineOf(tools []*capability, lang Language) *outline {
	o := &outline{tools, lang, map[string]thing{}, map[string]int{}, map[saying][]thing{}}
	o.findThings()
	keys := map[saying][]string{}
	for _, c := range tools {
		for _, d := range c.deeds {
			if s := c.spoken(d, lang); s.Action != nil {
				s, objects := o.withObject(s, d)
				keys[s] = append(keys[s], objects...)
			}
		}
	}
	for s := range keys {
		o.objects[s] = o.ranked(keys[s])
	}
	if added, created := o.objects[adding(lang)], o.of("create"); len(added) > 0 {
		o.objects[adding(lang)] = slices.DeleteFunc(added, func(t thing) bool { return slices.Contains(created, t) })
	}
	return o
}

// findThings weighs the tools' objects, and names each as most of them do.
func (o *outline) findThings() {
	votes, foreign := map[string]int{}, map[string]bool{}
	for _, c := range o.tools {
		for i, d := range c.deeds {
			if d.made || i > 0 && c.deeds[i-1].key == d.key {
				continue
			}
			o.weight[d.key] += prominence(d)
			if len(d.others) > 0 {
				o.weight[d.others[0]]++
			}
			if t, ok := thingOf(d, o.lang); ok {
				votes[t.plural] += min(len(d.head.Text)/4, 1) // abbreviations have no vote
				if known, ok := o.things[d.key]; !ok || votes[t.plural] > votes[known.plural] {
					o.things[d.key], foreign[d.key] = t, d.head.Object == nil && d.lang != o.lang
				}
			}
		}
	}
	// A word that cannot be translated is kept only where it is the product's own term.
	maps.DeleteFunc(o.things, func(key string, _ thing) bool { return foreign[key] && o.weight[key] < 2 })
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
// tool's own word is kept: a server of merge requests has no pull requests.
func thingOf(d deed, lang Language) (thing, bool) {
	object, word := d.head.Object, d.head.Text
	if object == nil {
		return thing{d.key, word}, d.head.IsPlural() && isPlainWord(word) && !d.head.Knows(English) && rolesOf(d.head) == 0
	}
	t := thing{d.key, object.Plural[lang]}
	if len(word) > 4 && d.key != "email" {
		t.plural = d.head.PluralIn(lang)
	}
	return t, !object.Is(lexicon.Facet|lexicon.Code) && d.key != "query" || d.key == "status"
}

// notable are the actions that come first, in the order that a reader expects them.
const notable = `search read export create update send merge deploy refund pay book order publish reply comment assign
	approve close commit push upload share invite move rename archive enable disable run restart stop click cancel revoke delete`

// adding is not creating: git_add makes no file.
func adding(lang Language) saying { return saying{act("create"), [2]string{"add", "ajouter"}[lang]} }

// spoken returns what to write for a deed. It has no action if that goes without saying.
func (c *capability) spoken(d deed, lang Language) saying {
	switch a := d.action; {
	case a == nil && c.writes():
		return saying{Action: act("manage")}
	case a == nil, d.made, c.runsCode && c.Effect.Effect != effect.Read:
		return saying{}
	case a == act("save"), a.Family() == act("write") && len(c.deeds) > 1:
		return saying{} // the deeds beside it say more
	case a.Doubtful && a.Impact > lexicon.Reads && !c.surelyWrites() && a != act("run"):
		return saying{}
	case a == act("kill"):
		return saying{Action: act("stop")}
	case a == act("trigger"), a == act("start") && d.key == "":
		return saying{Action: act("run")}
	case a == act("create") && slices.Contains([]string{"add", "append", "ajouter"}, d.verb):
		return adding(lang)
	case a == act("publish") && d.verb == "post" && lang == English:
		return saying{a, d.verb}
	case a == act("start"), a == act("manage"), slices.Contains(strings.Fields(notable), a.Name):
		return saying{Action: a}
	}
	return d.ownVerb(lang)
}

// ownVerb keeps the verb of a lesser change, such as to star or to fork. Its group is too
// loose to translate by, so in the other language it becomes its family, unless it heads the group.
func (d deed) ownVerb(lang Language) saying {
	switch i := slices.IndexFunc(d.action.Verbs[d.lang], func(verb string) bool { return text.Fold(verb) == d.verb }); {
	case d.action.Impact == lexicon.Reads || d.action.Doubtful:
	case i == 0 && len(d.action.Verbs[lang]) > 0:
		return saying{Action: d.action}
	case i > 0 && d.lang == lang:
		return saying{d.action, d.action.Verbs[lang][i]}
	}
	return saying{Action: d.action.Family()}
}

// membership words remove_user_from_group, which deletes no user, as "remove users from groups".
func (o *outline) membership(s saying, d deed) (saying, []string) {
	said, link := adding(o.lang), [2]string{" to ", " à des "}[o.lang]
	if s.Action == act("delete") {
		said, link = saying{s.Action, [2]string{"remove", "retirer"}[o.lang]}, [2]string{" from ", " des "}[o.lang]
	}
	key := d.key + link + d.into.Name
	o.things[key] = thing{key, o.things[d.key].plural + link + d.into.Plural[o.lang]}
	return said, []string{key}
}

// withObject returns the key of what a deed is done to. Where that has no name,
// it turns to a wider action: "stop" alone says nothing, and "update data" a little.
func (o *outline) withObject(s saying, d deed) (saying, []string) {
	isNamed := func(key string) bool { _, ok := o.things[key]; return ok }
	family, made := s.Family(), s.Makes
	target := s.Action == act("invite") && d.head.Object.Is(lexicon.Container) || s.Action == act("commit")
	switch owner := slices.IndexFunc(d.others, isNamed); {
	case d.into != nil && isNamed(d.key) && (s.Action == act("create") || s.Action == act("delete")):
		return o.membership(s, d)
	case isNamed(d.key) && strings.HasSuffix(s.verb, d.key): // not "reindex indexes"
		return saying{Action: family}, []string{d.key}
	case isNamed(d.key) && (made == nil || made.Name != d.key) && !strings.HasPrefix(d.key, s.Name) && !target:
		return s, []string{d.key}
	case made != nil && (family == act("create") || family == act("send")):
		o.things[made.Name] = cmp.Or(o.things[made.Name], thing{made.Name, made.Plural[o.lang]})
		return saying{Action: family}, []string{made.Name}
	case family == act("run") && owner >= 0:
		return s, d.others[owner : owner+1]
	case family == act("run"), s.Impact != lexicon.Writes:
		return s, nil
	}
	return saying{Action: family}, nil
}

func (o *outline) ranked(keys []string) []thing {
	slices.Sort(keys)
	keys = slices.Compact(keys)
	slices.SortStableFunc(keys, func(a, b string) int { return o.weight[b] - o.weight[a] })
	things := make([]thing, len(keys))
	for i, key := range keys {
		things[i] = o.things[key]
	}
	return things
}

// of returns the things to which an action is done under its usual verb.
func (o *outline) of(action string) []thing { return o.objects[saying{Action: act(action)}] }

// byImportance orders the actions as a reader expects them: the plain ones first,
// deletion last.
func (o *outline) byImportance() []saying {
	order := strings.Fields(notable)
	rank := func(s saying) int {
		if s == adding(o.lang) {
			return slices.Index(order, "comment")
		} else if i := slices.Index(order, s.Name); i >= 0 {
			return i
		}
		return slices.Index(order, "stop")
	}
	return slices.SortedFunc(maps.Keys(o.objects), func(a, b saying) int {
		return cmp.Or(rank(a)-rank(b), len(o.objects[b])-len(o.objects[a]), strings.Compare(a.Name, b.Name), strings.Compare(a.verb, b.verb))
	})
}

// joined merges the items that have the same objects: "create and update tickets".
func joined(items []item) []item {
	var merged []item
	for _, it := range items {
		i := slices.IndexFunc(merged, func(m item) bool {
			return slices.Equal(m.things, it.things) && m.isDirect() && it.isDirect() && (len(it.things) > 0 || m.isAboutData() == it.isAboutData())
		})
		if i < 0 {
			merged = append(merged, it)
			continue
		}
		merged[i].actions = append(slices.Clip(merged[i].actions), it.actions...)
		merged[i].more = merged[i].more || it.more
	}
	return merged
}
