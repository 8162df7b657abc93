package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Tools are never compared in pairs. Each is reduced to keys, and those that
// share a key look alike, so the work grows with the number of tools.

func lookAlike() Check {
	return Check{
		Name: "look-alike", Severity: Warning,
		Doc: "A model will confuse two allowed tools, or two servers.",
		Run: func(p *Pass) {
			if p.own == nil {
				p.reportTwins()
			}
			for _, other := range p.run.subjects {
				if other == p.subject {
					break
				}
				if other.profile == p.profile && len(other.grant.Tools) > 0 && len(p.grant.Tools) > 0 {
					p.reportRival(other)
				}
			}
		},
	}
}

// likeness is what a model has to tell a server, and its tools, from others.
type likeness struct {
	subject string                    // the gist of the description
	byName  map[string][]*policy.Tool // by the meaning of the name
}

func (s *subject) likeness() *likeness {
	if s.looks == nil {
		s.looks = &likeness{strings.Join(gist(s.grant.Description), " "), map[string][]*policy.Tool{}}
		for _, t := range s.grant.Tools {
			key := meaning(t.Name)
			s.looks.byName[key] = append(s.looks.byName[key], t)
		}
	}
	return s.looks
}

// reportTwins finds the tools of one server that have much the same name, or the same description.
func (p *Pass) reportTwins() {
	byText := map[string][]*policy.Tool{}
	for _, t := range p.grant.Tools {
		if words := strings.Fields(strings.ToLower(t.Description)); len(words) > 2 {
			key := strings.TrimSuffix(strings.Join(words, " "), ".")
			byText[key] = append(byText[key], t)
		}
	}
	report := func(groups map[string][]*policy.Tool, problem string) {
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			if len(groups[key]) < 2 {
				continue
			}
			if tools := p.unwaived(namesOf(groups[key])); len(tools) > 1 {
				p.report(Finding{
					Setting: p.admittedAt(p.grant.Lookup(tools[len(tools)-1])), Tools: tools, topic: strings.Join(tools, " "),
					Message: listed(tools) + " " + problem,
					Hint:    "allow only one, or say under tools which is for what and waive this",
				})
			}
		}
	}
	report(p.likeness().byName, "have names that mean much the same")
	report(byText, "have the same description")
}

// reportRival compares the server with another that the same caller reaches.
func (p *Pass) reportRival(other *subject) {
	ours, theirs := p.likeness(), other.likeness()
	if ours.subject != "" && ours.subject == theirs.subject {
		p.report(Finding{
			Setting: p.describedAt(), topic: "server " + other.label,
			Message: fmt.Sprintf("the description does not tell this server from %q", other.label),
			Hint:    "say what is found here and not there",
		})
	}
	steered := ours.subject != "" && theirs.subject != "" && ours.subject != theirs.subject
	var shared []string
	for key, tools := range ours.byName {
		if rivals := theirs.byName[key]; rivals != nil && (!steered || alike(tools[0].Description, rivals[0].Description)) {
			shared = append(shared, tools[0].Name)
		}
	}
	slices.Sort(shared)
	if shared = p.unwaived(shared); len(shared) > 0 {
		p.report(Finding{
			Setting: p.admittedAt(p.grant.Lookup(shared[0])), Tools: shared, topic: "tools of " + other.label,
			Message: fmt.Sprintf("%s %s on server %q", listed(shared), agree(shared, "has a look-alike", "have look-alikes"), other.label),
			Hint:    "allow each on one server only, or say under tools which is for what",
		})
	}
}

func namesOf(tools []*policy.Tool) []string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	return names
}

// meaning reduces a name to its verb and its other words in order, less those that
// add nothing: get_contact, fetchContact and contact_get_details all give "read contact".
func meaning(name string) string {
	words := text.Identifier(name)
	// A file's details are not its content.
	hasContent := slices.ContainsFunc(words, func(w text.Word) bool { return w.Text == "file" || w.Text == "fichier" || w.Text == "document" })
	var verb string
	var rest []string
	for i, word := range words {
		switch plain := plainVerb(word.Text); {
		case plain != "" && verb == "":
			verb = plain
		case isFiller(word.Text) && len(words) > 2 && !hasContent, word.Text == "id" && i > 0 && words[i-1].Text == "by":
		default:
			rest = append(rest, word.Text)
		}
	}
	if verb == "" && len(rest) == 0 {
		return name
	}
	if verb == "list" || verb == "search" { // with other verbs, a plural means many at once
		for i, word := range rest {
			rest[i] = lexicon.Term{Word: text.Word{Text: word}}.Key()
		}
	}
	return verb + ":" + strings.Join(rest, " ")
}

// plainVerb gives one word for the verbs that are interchangeable in a name. The
// lexicon's groups are too wide for that: to describe a table is not to read it.
func plainVerb(word string) string {
	switch word {
	case "get", "fetch", "retrieve", "read", "show", "view", "lookup", "obtenir", "lire", "consulter", "recuperer", "afficher":
		return "read"
	case "search", "find", "rechercher", "chercher", "trouver":
		return "search"
	case "list", "lister":
		return "list"
	case "create", "new", "creer":
		return "create"
	case "update", "edit", "modify", "change", "modifier":
		return "update"
	case "delete", "remove", "destroy", "supprimer", "effacer":
		return "delete"
	}
	return ""
}

func isFiller(word string) bool {
	switch word {
	case "detail", "details", "detailed", "info", "infos", "information", "full", "by", "a", "the", "tool", "legacy", "old":
		return true
	}
	return len(word) == 2 && word[0] == 'v' && '0' <= word[1] && word[1] <= '9'
}

// gist returns the distinct words of substance in prose, sorted, with one key for synonyms and translations.
func gist(prose string) []string {
	var keys []string
	for _, term := range lexicon.Terms(text.Words(prose)) {
		switch action := term.Verb(lexicon.English).Action; {
		case text.IsStopWord(term.Text):
		case action != nil && term.Object == nil:
			keys = append(keys, action.Name)
		default:
			keys = append(keys, term.Key())
		}
	}
	return distinct(keys)
}

// alike reports whether two descriptions share at least half of their words.
func alike(a, b string) bool {
	ours, theirs := gist(a), gist(b)
	all := len(distinct(slices.Concat(ours, theirs)))
	return 2*(len(ours)+len(theirs)-all) >= all
}
