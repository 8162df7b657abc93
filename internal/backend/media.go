package backend

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/text"
)

// fitMedia returns an item's parts with words in place of the media that the
// provider would refuse: a tool's result must never fail the request.
func (b *Backend) fitMedia(item *convo.Item) []convo.Part {
	parts := slices.Clone(item.Parts)
	for i, p := range parts {
		switch {
		case item.Kind == convo.Message && b.readsAsText(p):
			parts[i] = convo.Part{Kind: convo.Text, Text: fileText(p)}
		case item.Kind == convo.FunctionResult && dialect.IsMedia(p) && !b.takesInResult(p, item.Call):
			parts[i] = convo.Part{Kind: convo.Text, Text: note(p)}
		}
	}
	return parts
}

func (b *Backend) takesInResult(p convo.Part, call *convo.Call) bool {
	mediaType, data, inline := dialect.Inline(p.URL)
	if !inline || data == "" || len(data) > convo.MaxMediaBytes || call.Status == convo.Failed || !slices.Contains(b.quirks.ResultMedia, string(p.Kind)) {
		return false
	}
	if p.Kind == convo.File {
		return mediaType == "application/pdf"
	}
	return convo.IsImageType(mediaType)
}

func note(p convo.Part) string {
	mediaType, data, inline := dialect.Inline(p.URL)
	about := text.Line(strings.TrimSpace(p.Filename+" "+mediaType), 200)
	if inline {
		about += fmt.Sprintf(", %d bytes", base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(data, "="))))
	} else if !strings.HasPrefix(p.URL, "data:") {
		about = text.Line(p.URL, 500)
	}
	return fmt.Sprintf("[%s not shown: %s]", p.Kind, about)
}

// readsAsText reports whether p is a text file that the provider takes only as text.
func (b *Backend) readsAsText(p convo.Part) bool {
	mediaType, _, inline := dialect.Inline(p.URL)
	return p.Kind == convo.File && inline && b.quirks.Dialect != convo.Responses &&
		(strings.HasPrefix(mediaType, "text/") || mediaType == "application/json")
}

func fileText(p convo.Part) string {
	_, data, _ := dialect.Inline(p.URL)
	content, err := base64.StdEncoding.DecodeString(data)
	if err != nil {
		return note(p)
	}
	return fmt.Sprintf("[file %s]\n%s", text.Line(cmp.Or(p.Filename, "attached"), 200), content)
}
