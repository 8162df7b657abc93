package door

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/text"
)

// maxNoteBytes keeps the notes under one header within what proxies and SDKs read.
const maxNoteBytes = 1500

// AddNotes reports a request's warnings and findings in headers, one value a note.
func AddNotes(header http.Header, warnings, findings []string) {
	addNotes(header, "Tamis-Warning", warnings)
	addNotes(header, "Tamis-Finding", findings)
}

// addNotes adds one header value for each note, in printable ASCII.
func addNotes(header http.Header, name string, notes []string) {
	room := maxNoteBytes
	for i, note := range notes {
		quoted := strconv.QuoteToASCII(text.Line(note, maxNoteBytes/5))
		note = strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
		if room -= len(name) + len(note); room < 0 {
			header.Add(name, fmt.Sprintf("%d more, not shown", len(notes)-i))
			return
		}
		header.Add(name, note)
	}
}
