package suggest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/search"
	"github.com/tamis-mcp/tamis/internal/text"
)

// ForPurpose proposes the tools that a purpose needs: reads on its subject, the
// changes that it asks for, and the lookups that those depend on. The embedder may be nil.
func ForPurpose(ctx context.Context, in Input, purpose string, embedder *search.Embedder) (*Result, error) {
	shelf := newShelf(in.Servers, embedder)
	purpose = describe.AsOrder(purpose)
	subject := subjectOf(purpose)
	if err := shelf.index.Prepare(ctx, subject); err != nil {
		return nil, fmt.Errorf("ranking by meaning: %w", err)
	}
	relevance := shelf.scores(ctx, subject)
	var proposals []*Proposal
	for _, s := range in.Servers {
		c := newChooser(s, shelf, purpose, relevance)
		// Generic tools could serve any purpose, so they need a sign that this server is meant.
		c.meant = len(in.Servers) == 1 || text.Mention(text.Fold(purpose), text.Fold(s.Label)) >= 0
		c.chooseChanges(ctx)
		c.chooseReads()
		c.chooseLookups(ctx)
		if len(c.Tools) == 0 {
			c.Skipped = "none of its allowed tools serves the purpose"
		}
		proposals = append(proposals, c.Proposal)
	}
	if !slices.ContainsFunc(proposals, func(p *Proposal) bool { return p.Skipped == "" }) {
		return nil, errors.New("no allowed tool serves that purpose; name the objects and actions as the tools do, which tamis tools shows")
	}
	return apply(in, proposals, writeAnew)
}

// subjectOf leaves out the words that say only that the model reads or helps, such as
// "look up" and "answer questions", which would match every read.
func subjectOf(purpose string) string {
	var words []string
	language := describe.Detect(purpose)
	for _, t := range lexicon.Terms(text.Words(purpose)) {
		action := t.Verb(language).Action
		idle := action == lexicon.Named("assist") || action.Family() == lexicon.Named("read") && !action.Doubtful && t.Object == nil
		if !idle && strings.TrimSuffix(t.Text, "s") != "question" {
			words = append(words, purpose[t.Start:t.End])
		}
	}
	return strings.Join(words, " ")
}

// chooser picks one server's tools.
type chooser struct {
	*Proposal
	shelf     *shelf
	purpose   string
	relevance scores
	meant     bool

	familiar map[string]bool // the keys of the words that set no tool apart from the purpose
	skills   map[string]describe.Skill
	wishes   []describe.Wish
	usable   []string // the visible tools that the purpose does not rule out
	reads    []string // those of them that only read
}

func newChooser(s Server, shelf *shelf, purpose string, relevance scores) *chooser {
	tools := make([]describe.Tool, len(s.Grant.Tools))
	for i, t := range s.Grant.Tools {
		tools[i] = describe.Tool{Tool: t.Tool, Effect: t.Effect()}
	}
	offer := describe.NewOffer(tools)
	c := &chooser{Proposal: &Proposal{server: s}, shelf: shelf, purpose: purpose, relevance: relevance, skills: offer.Skills(), wishes: offer.Wishes(purpose)}
	c.familiar = familiarWords(s, purpose, c.wishes)
	ruledOut := offer.RuledOut(purpose)
	export := lexicon.Named("export")
	exports := slices.ContainsFunc(c.wishes, func(w describe.Wish) bool { return w.Action == export && !w.Refused })
	for _, t := range tools {
		if ruledOut[t.Name] || !exports && slices.Contains(c.skills[t.Name].Actions, export) {
			continue
		}
		if c.usable = append(c.usable, t.Name); t.Effect.Effect == effect.Read {
			c.reads = append(c.reads, t.Name)
		}
	}
	return c
}

func asksForChange(w describe.Wish) bool {
	return !w.Refused && !w.Passing && w.Action.Impact > lexicon.Reads
}

func (c *chooser) chooseChanges(ctx context.Context) {
	for _, w := range c.wishes {
		if asksForChange(w) && (!w.Alien || c.meant && !w.Action.Doubtful) {
			c.chooseChange(ctx, w)
		}
	}
}

func (c *chooser) chooseChange(ctx context.Context, w describe.Wish) {
	var fitting, harsher []string
	for _, name := range slices.Concat(w.Exact, w.Near) {
		if _, usable := slices.BinarySearch(c.usable, name); usable && c.exceeds(name, w) {
			harsher = append(harsher, name)
		} else if usable {
			fitting = append(fitting, name)
		}
	}
	query := strings.Join(append([]string{w.Words, w.Action.Name}, w.Action.Cues...), " ")
	// The wish's own words tell its tools apart; the rest of the purpose breaks ties.
	fit := c.focused(slices.Concat(fitting, harsher), c.shelf.scores(ctx, query).plus(c.relevance))
	for _, name := range w.Near {
		// update_issue_assignees is how one assigns.
		if !slices.ContainsFunc(nameTerms(name), func(t lexicon.Term) bool { return slices.Contains(w.Action.Cues, t.Key()) }) {
			fit[tool{c.server.Label, name}] /= 2
		}
	}
	limit := cut{1, 0}
	if w.Action == lexicon.Named("manage") {
		limit = cut{6, 0.5}
	}
	for _, name := range c.best(fitting, fit, limit) {
		c.keep(name, fmt.Sprintf("asked for by %q", w.Words))
	}
	switch {
	case len(fitting) > 0:
	case len(harsher) > 0:
		c.Notes = append(c.Notes, fmt.Sprintf("%s would serve %q, and is left out because it can also destroy", c.best(harsher, fit, limit)[0], w.Words))
	case c.meant && !w.Action.Doubtful:
		c.Notes = append(c.Notes, fmt.Sprintf("no allowed tool was found for %q", w.Words))
	}
}

// exceeds reports whether a tool destroys beyond what a wish asks. An update that
// its author marks destructive, because it overwrites, is no more than "update" asks.
func (c *chooser) exceeds(name string, w describe.Wish) bool {
	skill := c.skills[name]
	switch {
	case skill.RunsCode:
		return w.Action != lexicon.Named("run")
	case w.Action.Impact == lexicon.Destroys || c.server.Grant.Lookup(name).Effect().Effect != effect.Destructive:
		return false
	}
	return !slices.Contains(skill.Actions, w.Action) ||
		slices.ContainsFunc(skill.Actions, func(a *lexicon.Action) bool { return a.Impact == lexicon.Destroys })
}

// topics returns the objects that the purpose needs to read: all that it names,
// but for those that it only creates, sends or rules out.
func (c *chooser) topics() []lexicon.Term {
	unread := map[string]bool{}
	for _, w := range c.wishes {
		family := w.Action.Family()
		makes := asksForChange(w) && (family == lexicon.Named("create") || family == lexicon.Named("send")) && w.Action.Makes == nil
		if so, seen := unread[w.Object]; so || !seen {
			unread[w.Object] = makes || w.Refused && w.Action.Impact == lexicon.Reads
		}
	}
	return slices.DeleteFunc(lexicon.Terms(text.Words(subjectOf(c.purpose))), func(t lexicon.Term) bool {
		return unread[t.Key()] || text.IsStopWord(t.Text) || t.Object.Is(lexicon.Facet) ||
			slices.ContainsFunc(c.wishes, func(w describe.Wish) bool { return !w.Passing && strings.HasPrefix(text.Fold(w.Words), t.Text+" ") })
	})
}

func (c *chooser) chooseReads() {
	topics := c.topics()
	changes, covered := len(c.Tools), false
	known := slices.ContainsFunc(topics, func(t lexicon.Term) bool { return len(c.readersOf(t.Key())) > 0 })
	for _, topic := range topics {
		readers := c.readersOf(topic.Key())
		if !known && topic.Object != nil && c.meant {
			for _, near := range topic.Object.Near {
				readers = append(readers, c.readersOf(near.Name)...)
			}
		}
		// All the plain ones, such as get_issue and list_issues; failing those, the best two.
		limit := cut{2, 0.75}
		if plain := slices.DeleteFunc(slices.Clone(readers), func(name string) bool { return c.strays(name) > 0 }); len(plain) > 0 {
			readers, limit, covered = plain, cut{5, 0}, true
		}
		for _, name := range c.best(readers, c.focused(readers, c.relevance), limit) {
			c.keep(name, fmt.Sprintf("reads %q", topic.Text))
		}
	}
	if changes > 0 && !slices.ContainsFunc(c.wishes, asksToRead) {
		return
	}
	limit := cut{2, 0.95}
	if !covered {
		limit = cut{5, 0.7}
	}
	if len(c.Tools) == changes {
		c.chooseGeneric()
	}
	floor := limit.share * c.relevance.top(c.shelf.reads)
	for _, name := range c.best(c.reads, c.relevance, limit) {
		if score := c.relevance[tool{c.server.Label, name}]; score > 0 && score >= floor {
			c.keep(name, "ranks high for the purpose")
		}
	}
}

func asksToRead(w describe.Wish) bool { return !w.Refused && w.Action.Impact == lexicon.Reads }

// chooseGeneric is for a server such as a database, whose tools name no subject.
func (c *chooser) chooseGeneric() {
	generic := slices.DeleteFunc(slices.Clone(c.reads), func(name string) bool {
		skill := c.skills[name]
		return !c.meant || !skill.Generic && !skill.RunsCode || c.strays(name) > 1
	})
	for _, name := range c.best(generic, c.relevance, cut{5, 0}) {
		c.keep(name, "reads objects of any kind")
	}
}

func (c *chooser) readersOf(object string) []string {
	return slices.DeleteFunc(slices.Clone(c.reads), func(name string) bool { return !slices.Contains(c.skills[name].Objects, object) })
}
