package edit_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/edit"
)

const (
	head    = "servers:\n  crm: # the CRM\n    catalog: crm.json\n"
	profile = head + "profiles:\n  bot:\n"
)

var (
	own   = edit.Entry{Label: "crm"}
	ofBot = edit.Entry{Profile: "bot", Label: "crm"}
)

type layout struct {
	name          string
	entry         edit.Entry
	before, after string
}

// descriptions are layouts before and after the description becomes "It's new, é".
var descriptions = []layout{
	{"plain", own, head + "    server_description: Old  # why\n", head + "    server_description: It's new, é  # why\n"},
	{"plain over lines", own, head + "    server_description:\n      Old\n      text\n    # next\n", head + "    server_description:\n      It's new, é\n    # next\n"},
	{"single quotes", own, head + "    server_description: 'Old''s ''' # why\n", head + "    server_description: 'It''s new, é' # why\n"},
	{"double quotes", own, head + "    server_description: \"Old \\\"\\u00e9\\\n      x\\n\" # why\n", head + "    server_description: \"It's new, é\" # why\n"},
	{"literal", own, head + "    server_description: |+ # why\n      Old\n      # text\n\n    timeout: 5s\n", head + "    server_description: |+ # why\n      It's new, é\n\n    timeout: 5s\n"},
	{"folded", own, head + "    server_description: >-\n      Old\n\n      text", head + "    server_description: >-\n      It's new, é"},
	{"tagged and anchored", own, head + "    server_description: &d !!str Old\n", head + "    server_description: &d !!str It's new, é\n"},
	{"alias", own, "x-d: &d Old\n" + head + "    server_description: *d # why\n", "x-d: &d Old\n" + head + "    server_description: It's new, é # why\n"},
	{"merged", own, "x-b: &b\n  server_description: Old\n" + head + "    <<: *b\n", "x-b: &b\n  server_description: Old\n" + head + "    <<: *b\n    server_description: It's new, é\n"},
	{"flow", own, "servers: {crm: {server_description: Old, catalog: c}}", `servers: {crm: {server_description: "It's new, é", catalog: c}}`},
	{"added last", own, head + "\n  # other\n  b: {catalog: c}\n", head + "    server_description: It's new, é\n\n  # other\n  b: {catalog: c}\n"},
	{"added above the list", own, head + "    # few\n    allowed_tools: [a]\n", head + "    server_description: It's new, é\n    # few\n    allowed_tools: [a]\n"},
	{"added with no last line feed", own, strings.TrimSpace(head), head + "    server_description: It's new, é"},
	{"added to a flow map", own, "servers:\n  crm: { catalog: c }\n", "servers:\n  crm: { server_description: \"It's new, é\", catalog: c }\n"},
	{"added to JSON", own, "{\"models\": {}, \"servers\": {\"crm\": {\n\t\"catalog\": \"c\"\n}}}", "{\"models\": {}, \"servers\": {\"crm\": {\n\t\"server_description\": \"It's new, é\",\n\t\"catalog\": \"c\"\n}}}"},
	{"added to an alias", own, "x-b: &b {catalog: c}\nservers:\n  crm: *b\n", "x-b: &b {catalog: c}\nservers:\n  crm: {<<: *b, server_description: \"It's new, é\"}\n"},
	{"empty entry", ofBot, profile + "    servers:\n      crm: # all\n", profile + "    servers:\n      crm: # all\n        server_description: It's new, é\n"},
	{"null entry", ofBot, profile + "    servers:\n      crm: ~\n", profile + "    servers:\n      crm: {server_description: \"It's new, é\"}\n"},
	{"key alone", ofBot, profile + "    servers: {crm}\n", profile + "    servers: {crm: {server_description: \"It's new, é\"}}\n"},
	{"flow list of labels", ofBot, profile + "    servers: [crm] # one\n", profile + "    servers: {crm: {server_description: \"It's new, é\"}} # one\n"},
	{"block list of labels", ofBot, profile + "    servers:\n    - crm # one\n", profile + "    servers:\n      crm: {server_description: \"It's new, é\"} # one\n"},
}

// lists are layouts before and after the list becomes b and *_c.
var lists = []layout{
	{"added", own, head, head + "    allowed_tools: [b, \"*_c\"]\n"},
	{"flow", own, head + "    allowed_tool_names: [a, b] # why\n", head + "    allowed_tool_names: [b, \"*_c\"] # why\n"},
	{"none", own, head + "    allowed_tools: none\n", head + "    allowed_tools: [b, \"*_c\"]\n"},
	{"filter", own, head + "    allowed_tools: {read_only: true, tool_names: [a]}\n", head + "    allowed_tools: {read_only: true, tool_names: [b, \"*_c\"]}\n"},
	{"alias", own, "x-l: &l [a]\n" + head + "    allowed_tools: *l\n", "x-l: &l [a]\n" + head + "    allowed_tools: [b, \"*_c\"]\n"},
	{
		"block", own,
		head + "    allowed_tools:\n      - a # goes\n      # stays\n      - b # too\n      - d\n    timeout: 5s\n",
		head + "    allowed_tools:\n      # stays\n      - b # too\n      - \"*_c\"\n    timeout: 5s\n",
	},
	{
		"flow over lines", own,
		head + "    allowed_tools: [\n      a, # goes\n      b # stays\n    ]\n",
		head + "    allowed_tools: [\n      b, # stays\n      \"*_c\"\n    ]\n",
	},
	{
		"JSON over lines", own,
		"{\"models\": {}, \"servers\": {\"crm\": {\"catalog\": \"c\", \"allowed_tools\": [\n  \"b\",\n  \"*_c\",\n  \"a\"\n]}}}",
		"{\"models\": {}, \"servers\": {\"crm\": {\"catalog\": \"c\", \"allowed_tools\": [\n  \"b\",\n  \"*_c\"\n]}}}",
	},
}

func open(t *testing.T, path, content string) *edit.File {
	t.Helper()
	cfg, err := config.Parse(path, []byte(content), nil)
	if err != nil {
		t.Fatal(err)
	}
	file, err := edit.Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func testLayouts(t *testing.T, layouts []layout, change func(*edit.File, edit.Entry) error) {
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			for _, newline := range []string{"\n", "\r\n"} {
				file := open(t, "tamis.yaml", strings.ReplaceAll(l.before, "\n", newline))
				if err := change(file, l.entry); err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(strings.ReplaceAll(l.after, "\n", newline), string(file.Bytes())); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestDescriptionKeepsItsLayout(t *testing.T) {
	testLayouts(t, descriptions, func(f *edit.File, e edit.Entry) error { return f.SetDescription(e, "It's new, é") })
}

func TestListKeepsItsLayout(t *testing.T) {
	testLayouts(t, lists, func(f *edit.File, e edit.Entry) error { return f.SetAllowed(e, []string{"b", "*_c", "b"}) })
}

func TestNoNamesIsWrittenAsNone(t *testing.T) {
	testLayouts(t, []layout{
		{"block", own, head + "    allowed_tools:\n    - a\n    - b\n", head + "    allowed_tools: none\n"},
		{"flow", own, head + "    allowed_tools: [a, b,]\n", head + "    allowed_tools: none\n"},
	}, func(f *edit.File, e edit.Entry) error { return f.SetAllowed(e, nil) })
}

func TestSharedAnchorIsLeftAlone(t *testing.T) {
	content := head + "    server_description: &d Old\n  b: {catalog: c, server_description: *d}\n"
	file := open(t, "tamis.yaml", content)
	if err := file.SetDescription(own, "New"); err == nil || !strings.Contains(err.Error(), "tamis.yaml:2:3: cannot set server_description") {
		t.Errorf("error = %v", err)
	}
	if got := string(file.Bytes()); got != content {
		t.Errorf("the text changed:\n%s", got)
	}
}

func TestClientsFileIsRefused(t *testing.T) {
	cfg, err := config.Parse("mcp.json", []byte(`{"mcpServers": {"crm": {"command": "crm"}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := edit.Open(cfg); err == nil {
		t.Error("a client's file was opened for editing")
	}
}

func TestSaveKeepsEncodingModeAndLink(t *testing.T) {
	for name, encode := range map[string]func(string) (string, error){
		"UTF-8":  unicode.UTF8.NewEncoder().String,
		"BOM":    unicode.UTF8BOM.NewEncoder().String,
		"UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		t.Run(name, func(t *testing.T) {
			target, link := filepath.Join(t.TempDir(), "real.yaml"), filepath.Join(t.TempDir(), "tamis.yaml")
			before, _ := encode(head)
			os.WriteFile(target, []byte(before), 0o640)
			if err := os.Symlink(target, link); err != nil {
				t.Skip(err)
			}
			old, _ := os.Stat(target)
			file := open(t, link, before)
			if err := file.SetDescription(own, "Né"); err != nil {
				t.Fatal(err)
			}
			if err := file.Save(); err != nil {
				t.Fatal(err)
			}
			got, _ := os.ReadFile(target)
			if want, _ := encode(head + "    server_description: Né\n"); string(got) != want {
				t.Errorf("the file holds %q, want %q", got, want)
			}
			if info, _ := os.Stat(target); info.Mode() != old.Mode() {
				t.Errorf("mode = %v, want %v", info.Mode(), old.Mode())
			}
			if err := file.Save(); err == nil {
				t.Error("a file that had changed since it was read was overwritten")
			}
		})
	}
}

// Whatever the file and the text, an edit that succeeds reads back, and one that fails changes nothing.
func FuzzEdit(f *testing.F) {
	for _, l := range slices.Concat(descriptions, lists) {
		for _, text := range []string{"a: b # c", "two\nlines\u2028\x7f", "true", strings.Repeat("long words ", 30)} {
			f.Add(l.before, text, l.entry == ofBot)
		}
	}
	f.Fuzz(func(t *testing.T, content, text string, inProfile bool) {
		cfg, err := config.Parse("tamis.yaml", []byte(content), nil)
		if err != nil {
			return
		}
		file, err := edit.Open(cfg)
		if err != nil {
			return
		}
		entry := map[bool]edit.Entry{false: own, true: ofBot}[inProfile]
		_ = file.SetAllowed(entry, []string{"b", "new"})
		before := string(file.Bytes())
		if err := file.SetDescription(entry, text); err != nil {
			if string(file.Bytes()) != before {
				t.Fatalf("a failed edit left %q", file.Bytes())
			}
			return
		}
		if cfg, err = config.Parse("tamis.yaml", file.Bytes(), nil); err != nil {
			t.Fatalf("%v in %q", err, file.Bytes())
		}
		scope := &cfg.Server("crm").Scope
		if inProfile {
			scope = cfg.Profile("bot").Servers["crm"]
		}
		if scope.Description != strings.TrimSpace(text) {
			t.Fatalf("description = %q, want %q", scope.Description, text)
		}
	})
}
