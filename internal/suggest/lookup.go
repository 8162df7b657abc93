package suggest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// chooseLookups adds, for each kind of identifier that a chosen tool requires, a
// read that finds one; then the same for those reads.
func (c *chooser) chooseLookups(ctx context.Context) {
	var queue []string
	for _, kept := range c.Tools {
		queue = append(queue, kept.Name)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, object := range c.needs(queue[0]) {
			finders := slices.DeleteFunc(c.readersOf(object), func(name string) bool { return slices.Contains(c.needs(name), object) })
			if len(finders) == 0 || slices.ContainsFunc(finders, func(name string) bool { return c.keeps(name) && c.strays(name) == 0 }) {
				continue
			}
			// A lookup that needs identifiers of its own only moves the question.
			fit := c.focused(finders, c.shelf.scores(ctx, "list search "+object))
			for _, name := range finders {
				fit[tool{c.server.Label, name}] /= 1 + float64(len(c.needs(name)))/2
			}
			finder := c.best(finders, fit, cut{1, 0})[0]
			if !c.keeps(finder) {
				c.keep(finder, fmt.Sprintf("finds the %s for %s", object, queue[0]))
				queue = append(queue, finder)
			}
		}
	}
}

// needs returns the kinds of object that a tool's required arguments identify.
func (c *chooser) needs(name string) []string {
	skill := c.skills[name]
	var objects []string
	if skill.RunsCode {
		objects = []string{"table", "schema"}
	}
	schema := rawjson.Split(c.server.Grant.Lookup(name).InputSchema)
	for _, argument := range rawjson.Elements(schema.Get("required")) {
		terms := nameTerms(rawjson.Unquote(argument))
		named := slices.DeleteFunc(slices.Clone(terms), isIdentifier)
		switch {
		case len(named) > 0 && (len(named) < len(terms) || len(named) == 1 && named[0].Object.Is(lexicon.Container)):
			objects = append(objects, named[len(named)-1].Key())
		case len(terms) > 0 && len(named) == 0 && !c.creates(name):
			objects = append(objects, skill.Objects[0])
		}
	}
	return objects
}

func isIdentifier(t lexicon.Term) bool {
	return slices.Contains(strings.Fields("id ids iid uid uuid gid key keys number slug name or identifiant numero nom"), t.Text)
}

func (c *chooser) creates(name string) bool {
	return slices.ContainsFunc(c.skills[name].Actions, func(a *lexicon.Action) bool { return a.Family() == lexicon.Named("create") })
}
