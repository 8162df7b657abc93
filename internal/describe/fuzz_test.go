package describe_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/describe"
)

func readEverything(t *testing.T, description string, tools []describe.Tool) {
	reading := describe.Read(description, tools)
	for _, m := range slices.Concat(reading.Overpromises(), reading.Contradictions()) {
		if m.Span.Start < 0 || m.Span.Start >= m.Span.End || m.Span.End > len(description) || m.Message == "" {
			t.Fatalf("%q gives %+v", description, m)
		}
	}
	reading.Undisclosed()
	reading.StatesLimit()
	reading.Vague()
}

func FuzzRead(f *testing.F) {
	tools := scope(f, load(f, "wiki"), "@read", "wiki_delete_comment")
	f.Add("Ne met pas à jour les pages (sauf `wiki_add_comment`) :\n- lecture seule ; no edits.")
	f.Add("Can't \xff delete pages, but only admins can")
	f.Fuzz(func(t *testing.T, description string) { readEverything(t, description, tools) })
}

// Splicing real descriptions reaches states of the parser that random bytes do not.
func TestSplicedDescriptionsGiveSpansWithinTheText(t *testing.T) {
	data, err := os.ReadFile("testdata/varied.cases")
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Fields(strings.ReplaceAll(string(data), `\n`, " \n"))
	tools := scope(t, load(t, "shop"), "@read", "cancel_order", "update_product")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var description []string
		for range 1 + random.IntN(6) {
			at := random.IntN(len(words) - 4)
			description = append(description, words[at:at+1+random.IntN(4)]...)
		}
		readEverything(t, strings.Join(description, " "), tools)
	}
}
