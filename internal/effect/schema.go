package effect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// The search of a schema is bounded, since references can form cycles.
const (
	maxDepth  = 6
	maxVisits = 2000
)

// schema is what a tool's arguments say about its effect.
type schema struct {
	root, properties rawjson.Object
	selector         selector
	visits           int
}

// selector is the argument that chooses what a tool does, if it has one.
type selector struct {
	argument string
	choices  []name
	complete bool // the choices are all that the tool can do, and each has a known verb
	open     bool // it may take a value whose effect is not known
}

func (s selector) verbs() []verb {
	var verbs []verb
	for _, choice := range s.choices {
		verbs = append(verbs, choice.verbs...)
	}
	return verbs
}

// onlyReads reports whether every choice is a read beyond doubt.
func (s selector) onlyReads() bool {
	return s.complete && !s.open && !slices.ContainsFunc(s.choices, func(choice name) bool {
		return !choice.sure || !choice.reads() || worstOf(choice.verbs).Action.Doubtful || choice.queriesDatabase()
	})
}

func parseSchema(raw jsontext.Value, tool name) schema {
	s := schema{root: rawjson.Split(raw)}
	s.properties = s.root.Object("properties")
	s.search(s.root, s.properties, tool, 0)
	return s
}

// search looks for selectors in node, in its alternatives and in the objects
// that it takes, as a batch of operations does.
func (s *schema) search(node, properties rawjson.Object, tool name, depth int) {
	for _, member := range properties {
		switch kind := selectorKind(member.Name); {
		case kind != notSelector:
			property := rawjson.Split(member.Value)
			required := slices.Contains(texts(node.Get("required")), member.Name)
			if required || !filters(property, tool) {
				s.addSelector(member.Name, property, tool, depth == 0 && kind == decides, required)
			}
			s.descend(member.Value, tool, depth)
		case nests(member.Value):
			s.descend(member.Value, tool, depth)
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		for _, branch := range rawjson.Elements(node.Get(keyword)) {
			s.descend(branch, tool, depth)
		}
	}
	s.descend(node.Get("items"), tool, depth)
	s.descend(s.resolve(node), tool, depth)
}

func nests(property jsontext.Value) bool {
	return bytes.Contains(property, []byte(`"properties"`)) || bytes.Contains(property, []byte(`"$ref"`))
}

func (s *schema) descend(raw jsontext.Value, tool name, depth int) {
	if raw.Kind() == '{' && s.visit(depth) {
		node := rawjson.Split(raw)
		s.search(node, node.Object("properties"), tool, depth+1)
	}
}

func (s *schema) visit(depth int) bool {
	s.visits++
	return depth < maxDepth && s.visits < maxVisits
}

// resolve returns what node's local $ref points to, or nil.
func (s *schema) resolve(node rawjson.Object) jsontext.Value {
	path, ok := strings.CutPrefix(node.Text("$ref"), "#/")
	if !ok || s.visits >= maxVisits {
		return nil
	}
	section, key, _ := strings.Cut(path, "/")
	return s.root.Object(section).Get(key)
}

const (
	notSelector = iota
	colours     // its values can add to what the tool does, but do not sum it up
	decides
)

func selectorKind(argument string) int {
	switch strings.ToLower(strings.ReplaceAll(argument, "_", "")) {
	case "method", "action", "operation", "op", "verb", "subcommand", "httpmethod", "actiontype", "operationtype", "methode":
		return decides
	case "command", "cmd", "mode", "actions", "operations":
		return colours
	}
	return notSelector
}

// filters reports whether an optional argument picks among past actions, as in
// list_events(action: delete).
func filters(property rawjson.Object, tool name) bool {
	isJournal := func(t lexicon.Term) bool {
		return slices.Contains([]string{"log", "history", "activity", "audit"}, t.Key())
	}
	return tool.reads() && (slices.ContainsFunc(tool.terms, isJournal) || strings.Contains(text.Fold(property.Text("description")), "filt"))
}

func (s *schema) addSelector(argument string, property rawjson.Object, tool name, decides, required bool) {
	values, closed := s.values(property, 0)
	if !closed {
		values = quoted(property.Text("description"))
	}
	if fallback := property.Text("default"); fallback != "" && !required {
		values = append(values, fallback)
	}
	found := selector{argument: argument, complete: decides && closed}
	for _, value := range values {
		choice := parseName(value, nil)
		// In get_data(method: issue_types) the values are things to get.
		isThing := !choice.sure && (!decides || tool.reads() && len(choice.terms) > 1)
		if len(choice.verbs) == 0 || isThing {
			found.complete = false
		} else if decides || choice.writes() {
			found.choices = append(found.choices, choice)
		}
	}
	takesAny := !closed && (required || tool.has("fetch") || tool.has("url") || tool.has("http") || tool.has("api"))
	found.open = decides && (takesAny || !found.complete && len(found.choices) > 0)
	s.selector.join(found)
}

// join adds what a further selector allows.
func (s *selector) join(other selector) {
	s.open = s.open || other.open
	if len(other.choices) == 0 {
		return
	}
	if worstOf(other.verbs()).impact() > worstOf(s.verbs()).impact() {
		s.argument = other.argument
	}
	s.complete = other.complete && (s.complete || len(s.choices) == 0)
	s.choices = append(s.choices, other.choices...)
}

// values returns the strings that a schema admits, if it lists them. Keywords
// that stand side by side all apply, so they intersect.
func (s *schema) values(node rawjson.Object, depth int) (values []string, closed bool) {
	if node == nil || !s.visit(depth) {
		return nil, false
	}
	narrow := func(admitted []string, ok bool) {
		if ok && closed {
			values = slices.DeleteFunc(values, func(v string) bool { return !slices.Contains(admitted, v) })
		} else if ok {
			values, closed = admitted, true
		}
	}
	narrow(texts(node.Get("enum")), node.Get("enum") != nil)
	narrow([]string{node.Text("const")}, node.Get("const") != nil)
	narrow(nil, node.Text("type") == "null")
	narrow(s.values(rawjson.Split(s.resolve(node)), depth+1))
	narrow(s.values(node.Object("items"), depth+1))
	for _, branch := range rawjson.Elements(node.Get("allOf")) {
		narrow(s.values(rawjson.Split(branch), depth+1))
	}
	narrow(s.union(node.Get("anyOf"), depth))
	narrow(s.union(node.Get("oneOf"), depth))
	return values, closed
}

func (s *schema) union(branches jsontext.Value, depth int) (values []string, closed bool) {
	for _, branch := range rawjson.Elements(branches) {
		admitted, ok := s.values(rawjson.Split(branch), depth+1)
		if !ok {
			return nil, false
		}
		values = append(values, admitted...)
	}
	return values, len(values) > 0
}

func texts(array jsontext.Value) []string {
	var all []string
	for _, element := range rawjson.Elements(array) {
		if element.Kind() == '"' {
			all = append(all, rawjson.Unquote(element))
		}
	}
	return all
}

// quoted returns the words in quotes, which is how authors list the values of
// an argument that has no enum.
func quoted(description string) []string {
	var values []string
	for field := range strings.FieldsSeq(description) {
		if field = strings.Trim(field, ",.:;()[]"); len(field) > 2 && strings.ContainsAny(field[:1], "'\"`") && field[0] == field[len(field)-1] {
			values = append(values, field[1:len(field)-1])
		}
	}
	return values
}

// states returns the actions that lead to the listed values of a status argument.
func (s *schema) states() (actions []*lexicon.Action) {
	for _, argument := range []string{"status", "state"} {
		values, _ := s.values(s.properties.Object(argument), 0)
		for _, value := range values {
			if v := lexicon.Lookup(text.Fold(value)).Verb(lexicon.English); v.Is(lexicon.Participle) && slices.Contains(v.Action.Cues, argument) {
				actions = append(actions, v.Action)
			}
		}
	}
	return actions
}

// writingOption finds a switch such as mark_as_read or create_if_missing.
func (s *schema) writingOption() verb {
	for _, member := range s.properties {
		if !bytes.Contains(member.Value, []byte(`"boolean"`)) {
			continue
		}
		option := parseName(member.Name, nil)
		if v := worstOf(option.verbs); option.writes() && v.at == 0 && v.Ambiguity == lexicon.OnlyVerb &&
			slices.Contains([]string{"create", "delete", "mark", "save", "send"}, v.Action.Name) && !shapesOutput(option) {
			return v
		}
	}
	return verb{}
}

// shapesOutput tells remove_base64_images and ignore_case from delete_after_reading.
func shapesOutput(option name) bool {
	return slices.Contains([]string{"ignore", "hide", "truncate", "redact", "clean", "add", "remove"}, option.terms[0].Text) &&
		len(option.terms) > 1 && option.terms[1].Text != "after"
}
