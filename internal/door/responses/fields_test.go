package responses

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEveryFieldWithItsFate(t *testing.T) {
	table := "| Field | Fate | Note |\n|---|---|---|\n"
	for _, f := range fields {
		note := f.note
		if f.idle != nil {
			note = strings.TrimPrefix(note+"; `"+strings.Join(f.idle, "` or `")+"` counts as absent", "; ")
		}
		table += "| `" + f.name + "` | " + string(f.fate) + " | " + note + " |\n"
	}
	manual, err := os.ReadFile("../../../docs/responses.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(manual), table+"\n") {
		t.Errorf("docs/responses.md must hold this table:\n%s", table)
	}
}
