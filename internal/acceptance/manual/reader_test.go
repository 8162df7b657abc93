//go:build unix

package manual_test

import (
	"context"
	"flag"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tamis-mcp/tamis/internal/cli"
	"github.com/tamis-mcp/tamis/internal/config"
)

var (
	update  = flag.Bool("update", false, "rewrite the output in console blocks")
	interop = flag.Bool("interop", false, "also run the examples that need what interop/tools.sh puts on PATH")
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"tamis": func() {
			ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
			os.Exit(cli.Main(ctx, os.Args[1:], cli.System()))
		},
	})
}

func TestExamples(t *testing.T) {
	for _, p := range readPages(t) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			r := &reader{newSandbox(t, p.name), p}
			if scene := scenes[p.name]; scene != nil {
				scene(r)
			}
			for _, b := range p.blocks {
				if !b.taken {
					r.play(b)
				}
			}
			if *update {
				r.check(p.save())
			}
		})
	}
}

// reader follows one page.
type reader struct {
	*sandbox
	page *page
}

// take returns the first block that holds the text and that is not yet taken.
func (r *reader) take(text string) *block {
	r.Helper()
	for _, b := range r.page.blocks {
		if !b.taken && strings.Contains(b.text, text) {
			b.taken = true
			return b
		}
	}
	r.Fatalf("no block holds %q; bring the page's scene in scenes_test.go up to date", text)
	return nil
}

// play does what a block's info string asks for.
func (r *reader) play(b *block) {
	switch reason := excuse(blockRules, r.page.name+" "+b.language+"\n"+b.text); {
	case reason != "":
		r.Logf("a %s block is not run: %s", b.language, reason)
	case b.file != "":
		r.write(b.file, b.text)
	case b.showsOutput():
		r.replay(b)
	case b.language == "sh" || b.language == "console":
		for _, command := range b.commands() {
			r.run(command)
		}
	case b.language == "yaml" || b.language == "jsonc" || b.language == "toml":
		_, err := config.Parse("config."+b.language, []byte(b.text), func(string) (string, bool) { return "", false })
		r.check(err)
	default:
		r.Errorf("nothing runs this %s block; take it in scenes_test.go, or give a reason in rules_test.go:\n%s", b.language, b.text)
	}
}

// runs reports whether a command is one for this test.
func (r *reader) runs(command string) bool {
	reason := excuse(commandRules, command)
	if !*interop && beyondGo.MatchString(command) {
		reason = "it needs -interop"
	}
	if reason != "" {
		r.Logf("%.40q is not run: %s", command, reason)
	}
	return reason == ""
}

// run wants a command to succeed and to print each of wanted.
func (r *reader) run(command string, wanted ...string) (output string) {
	r.Helper()
	if !r.runs(command) {
		return ""
	}
	output, err := r.shell(command)
	if err != nil {
		r.Fatalf("%s: %v\n%s", command, err, output)
	}
	r.wants(output, wanted...)
	return output
}

// replay compares a console block with what its commands print. A finding's exit status is no failure.
func (r *reader) replay(b *block) {
	session := ""
	for _, command := range b.commands() {
		if !r.runs(command) {
			return
		}
		output, _ := r.shell(command)
		session += strings.TrimSuffix("$ "+command+"\n"+output, "\n") + "\n"
	}
	if diff := cmp.Diff(b.text, session); diff != "" && !*update {
		r.Errorf("the page is out of date; run this test with -update:\n%s", diff)
	}
	b.text = session
}

// wants looks for each text in the output, however their lines are broken.
func (r *reader) wants(output string, texts ...string) {
	r.Helper()
	flat := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for _, text := range texts {
		if !strings.Contains(flat(output), flat(text)) {
			r.Errorf("want:\n%s\nin:\n%s", text, output)
		}
	}
}

// wantsMembers looks in JSON for every name that a sketch of it quotes.
func (r *reader) wantsMembers(output, sketch string) {
	r.Helper()
	for _, name := range regexp.MustCompile(`"\w+"`).FindAllString(sketch, -1) {
		r.wants(output, name+":")
	}
}
