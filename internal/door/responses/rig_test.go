package responses_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

const (
	xai    = "/v1"
	openai = "/openai/v1"

	// crm names the configured server, and asks for no approval.
	crm     = `{"type":"mcp","server_label":"crm","require_approval":"never"}`
	weather = `{"type":"function","name":"weather","parameters":{"type":"object"}}`

	contact = `{"content":[{"type":"text","text":"Ada"}],"structuredContent":{"id":7310582946120937473}}`
)

func eachFlavour(t *testing.T, test func(t *testing.T, prefix string)) {
	t.Helper()
	t.Run("xai", func(t *testing.T) { test(t, xai) })
	t.Run("openai", func(t *testing.T) { test(t, openai) })
}

// rig is a gateway between a scripted model and a recording server, labelled crm.
// Each provider of modeltest serves the model of its own name.
type rig struct {
	*gatewaytest.Gateway
	t      testing.TB
	prefix string
	model  *modeltest.Server
	server *mcptest.Server
	yaml   string
}

// newRig appends yaml to a config that ends within the entry for crm.
func newRig(t testing.TB, prefix, yaml string, model *modeltest.Server) *rig {
	t.Helper()
	r := &rig{t: t, prefix: prefix, model: model, server: mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{
		{Name: "get_contact", Description: "Read a contact.", Result: contact},
		{Name: "book_room", Description: "Book a room.", Result: `{"isError":true,"content":[{"type":"text","text":"Room 4 is taken"}]}`},
		{Name: "delete_contact", Description: "Delete a contact."},
	}})}
	r.yaml = fmt.Sprintf(`models:
  xai: {provider: xai, base_url: %[1]q, api_key: k, hosted_tools: [web_search]}
  openai: {provider: openai, base_url: %[1]q, api_key: k}
  openai-compatible: {provider: openai-compatible, base_url: %[1]q, quirks: {replay_reasoning: true}}
  gemini: {provider: gemini, base_url: %[1]q, api_key: k}
  anthropic: {provider: anthropic, base_url: %[1]q, api_key: k}
servers:
  crm:
    server_url: %q
%s`, model.URL, r.server.URL, yaml)
	r.Gateway = gatewaytest.Start(t, "%s", r.yaml)
	return r
}

func (r *rig) restart() {
	r.Stop()
	r.Gateway = gatewaytest.StartWith(r.t, gatewaytest.Config(r.t, "%s", r.yaml), gateway.Options{StateDir: r.StateDir})
}

// post sends the members of a request, with a model and an input if they have none.
func (r *rig) post(members string, headers ...string) gatewaytest.Reply {
	for name, value := range map[string]string{`"model":`: `"xai"`, `"input":`: `"hi"`} {
		if !strings.HasPrefix(members, name) && !strings.Contains(members, ", "+name) {
			members = strings.TrimPrefix(members+", "+name+value, ", ")
		}
	}
	return r.Post(r.prefix+"/responses", "{"+members+"}", headers...)
}

// ask returns the response to a request that must succeed, streamed or not.
func (r *rig) ask(format string, args ...any) doc {
	r.t.Helper()
	return r.read(r.post(fmt.Sprintf(format, args...)))
}

func (r *rig) read(reply gatewaytest.Reply) doc {
	r.t.Helper()
	if reply.Status != http.StatusOK {
		r.t.Fatalf("status %d: %s", reply.Status, reply.Body)
	}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		return r.fold(reply.Body)
	}
	return parse(r.t, reply.Body)
}

func (r *rig) get(path string, headers ...string) gatewaytest.Reply {
	return r.Do(http.MethodGet, r.prefix+path, "", headers...)
}

// fold accumulates a stream as a strict client would, and returns its final response.
func (r *rig) fold(body string) doc {
	t := r.t
	t.Helper()
	body, done := strings.CutSuffix(body, "data: [DONE]\n\n")
	equal(t, "ends with [DONE]", done, r.prefix == xai)

	var first, last doc
	var items []doc
	open, said := map[int]bool{}, map[int]string{}
	for i, frame := range strings.Split(strings.TrimSuffix(body, "\n\n"), "\n\n") {
		head, data, _ := strings.Cut(frame, "\ndata: ")
		event := parse(t, data)
		name := strings.TrimPrefix(head, "event: response.")
		index, _ := strconv.Atoi(event.at("output_index").json())
		if "response."+name != event.text("type") || event.at("sequence_number").json() != strconv.Itoa(i) ||
			strings.ContainsAny(data, "\r\n") || last.v != nil || (name == "created") != (i == 0) {
			t.Fatalf("event %d is malformed or out of place: %s", i, frame)
		}
		switch name {
		case "created", "in_progress":
			first = event.at("response")
		case "completed", "incomplete", "failed":
			last = event.at("response")
			equal(t, "status", last.text("status"), name)
		case "output_item.added":
			equal(t, "output_index", index, len(items))
			items, open[index], said[index] = append(items, event.at("item")), true, event.text("item.arguments")
		default:
			if id := event.text("item_id") + event.text("item.id"); !open[index] || id != items[index].text("id") {
				t.Fatalf("event %d is about no open item: %s", i, frame)
			}
			if name != "refusal.delta" {
				said[index] += event.text("delta")
			}
			if name == "output_item.done" {
				it := event.at("item")
				equal(t, "deltas", said[index], it.text("arguments")+it.text("content.0.text")+it.text("summary.0.text"))
				items[index] = it
				delete(open, index)
			}
		}
	}
	equal(t, "items left open", len(open), 0)
	equal(t, "final id", last.text("id"), first.text("id"))
	equal(t, "final output", last.at("output").json(), "["+joined(items)+"]")
	return last
}

// doc is decoded JSON.
type doc struct{ v any }

func parse(t testing.TB, text string) (d doc) {
	t.Helper()
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	if err := dec.Decode(&d.v); err != nil || dec.More() {
		t.Fatalf("%v: %s", err, text)
	}
	return d
}

// at follows a path such as output.0.id.
func (d doc) at(path string) doc {
	for step := range strings.SplitSeq(path, ".") {
		object, _ := d.v.(map[string]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(d.list()) {
			d = d.list()[i]
		} else {
			d.v = object[step]
		}
	}
	return d
}

func (d doc) text(path string) string {
	s, _ := d.at(path).v.(string)
	return s
}

func (d doc) list() []doc {
	elements, _ := d.v.([]any)
	docs := make([]doc, len(elements))
	for i, v := range elements {
		docs[i].v = v
	}
	return docs
}

func (d doc) json() string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.Encode(d.v)
	return strings.TrimSpace(b.String())
}

// items returns a response's output of one type.
func (d doc) items(kind string) (items []doc) {
	for _, it := range d.at("output").list() {
		if it.text("type") == kind {
			items = append(items, it)
		}
	}
	return items
}

// output returns a response's items, ready to go into an input array.
func (d doc) output() string { return joined(d.at("output").list()) }

func joined(docs []doc) string {
	texts := make([]string, len(docs))
	for i, d := range docs {
		texts[i] = d.json()
	}
	return strings.Join(texts, ",")
}

func column(docs []doc, path string) string {
	texts := make([]string, len(docs))
	for i, d := range docs {
		texts[i] = d.text(path)
	}
	return strings.Join(texts, " ")
}

var (
	ids   = regexp.MustCompile(`\b(resp|msg|rs|fc|mcp|mcpl|mcpr)_[0-9a-z]{20,}(_[0-9a-f]+)?`)
	times = regexp.MustCompile(`_at":\d+`)
	seals = regexp.MustCompile(`"tamis1\.[\w-]+"`)
)

// normalised numbers ids in order of appearance, and blanks what else varies between runs.
func normalised(s string) string {
	seen := map[string]int{}
	s = ids.ReplaceAllStringFunc(s, func(id string) string {
		if seen[id] == 0 {
			seen[id] = len(seen) + 1
		}
		prefix, _, _ := strings.Cut(id, "_")
		return fmt.Sprint(prefix, "_", seen[id])
	})
	return seals.ReplaceAllString(times.ReplaceAllString(s, `_at":0`), `"SEALED"`)
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in %s", want, text)
	}
}

// refused checks a reply's status and the field that its error names, and returns the message.
func refused(t testing.TB, reply gatewaytest.Reply, status int, param string) string {
	t.Helper()
	if reply.Status != status {
		t.Fatalf("status %d, want %d: %s", reply.Status, status, reply.Body)
	}
	e := parse(t, reply.Body).at("error")
	if e.text("param") != param || e.text("type") == "" || e.text("code") == "" {
		t.Errorf("want an error with a type, a code and the param %q: %s", param, reply.Body)
	}
	return e.text("message")
}
