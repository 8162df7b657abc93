package convo

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// MaxMediaBytes is the most base64 that every provider takes in one part of a result.
const MaxMediaBytes = 5 << 20

// IsImageType reports whether every provider takes images of this media type.
// Over any other they refuse the whole request.
func IsImageType(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}

const maxBlocks = 100_000 // of one result

// Outcome returns what a ServerCall produced, in order. Images stay images;
// other binary content becomes a note, never base64 text.
func (it Item) Outcome() []Part {
	if it.Call.Result == nil {
		return it.Parts
	}
	result := rawjson.Split(it.Call.Result)
	content, structured := result.Get("content"), result.Get("structuredContent")
	if content.Kind() != '[' && rawjson.Absent(structured) {
		return unforeseen(result)
	}
	var parts []Part
	var media []jsontext.Value
	textBytes := 0
	for i, element := range rawjson.Each(content) {
		if i == maxBlocks {
			parts = append(parts, Part{Kind: Text, Text: fmt.Sprintf("[blocks after the first %d are not shown]", maxBlocks)})
			break
		}
		block := rawjson.Split(element)
		parts = append(parts, contentPart(block))
		if block.Text("type") == "text" {
			textBytes += max(len(block.Get("text"))-len(`""`), 0)
		} else if !rawjson.Absent(structured) {
			media = append(media, block.Get("data"), block.Object("resource").Get("blob"))
		}
	}
	// Servers should repeat structured content as text, so it is added only where
	// they cannot have: some send no text, and some a one-line summary.
	structured = withoutMedia(structured, media)
	if !rawjson.Absent(structured) && (textBytes == 0 || len(structured) > 2*textBytes+wrapperBytes) {
		parts = append(parts, jsonPart(structured))
	}
	return parts
}

// wrapperBytes allows for what a server puts around a text to make it structured content.
const wrapperBytes = 64

// unforeseen shows a result that has no list of content, lest a model take it for an empty one.
func unforeseen(result rawjson.Object) []Part {
	result = slices.DeleteFunc(result.Without("isError", "resultType", "_meta"), func(m rawjson.Member) bool { return rawjson.Absent(m.Value) })
	if len(result) == 0 {
		return nil
	}
	return []Part{jsonPart(result.Encode())}
}

func jsonPart(v jsontext.Value) Part {
	return Part{Kind: Text, Text: strings.ToValidUTF8(string(v), "\uFFFD")}
}

// withoutMedia takes out of structured content the base64 that it repeats from the result's blocks.
func withoutMedia(structured jsontext.Value, media []jsontext.Value) jsontext.Value {
	if len(media) == 0 {
		return structured
	}
	encoded := map[string]bool{}
	for _, data := range media {
		encoded[string(data)] = len(data) > len(`""`)
	}
	var kept jsontext.Value
	copied := 0
	dec := jsontext.NewDecoder(bytes.NewBuffer(structured), rawjson.Lenient)
	for _, err := dec.ReadToken(); err == nil; _, err = dec.ReadToken() {
		for dec.PeekKind() == '"' {
			word, err := dec.ReadValue()
			if err != nil {
				break
			}
			if encoded[string(word)] {
				end := int(dec.InputOffset())
				kept, copied = append(append(kept, structured[copied:end-len(word)]...), `"(not shown)"`...), end
			}
		}
	}
	return append(kept, structured[copied:]...)
}

// OutcomeText returns a ServerCall's [Item.Outcome] as plain text.
func (it Item) OutcomeText() string {
	var lines []string
	for _, part := range it.Outcome() {
		if mediaType, data, inline := strings.Cut(strings.TrimPrefix(part.URL, "data:"), ";base64,"); inline {
			part = binaryNote(mediaType, len(data))
		}
		lines = append(lines, part.Text)
	}
	return strings.Join(lines, "\n")
}

func contentPart(block rawjson.Object) Part {
	switch kind := block.Text("type"); kind {
	case "text":
		return Part{Kind: Text, Text: block.Text("text")}
	case "image", "audio":
		return mediaPart(block.Text("mimeType"), block.Get("data"))
	case "resource":
		resource := block.Object("resource")
		if blob := resource.Get("blob"); blob != nil {
			return mediaPart(resource.Text("mimeType"), blob)
		}
		return Part{Kind: Text, Text: fmt.Sprintf("[%s]\n%s", resource.Text("uri"), resource.Text("text"))}
	case "resource_link":
		link := fmt.Sprintf("[link: %s, %s] %s", block.Text("name"), block.Text("uri"), block.Text("description"))
		return Part{Kind: Text, Text: strings.TrimSpace(link)}
	default:
		return Part{Kind: Text, Text: fmt.Sprintf("[content of type %q, not shown]", kind)}
	}
}

func mediaPart(mediaType string, encoded jsontext.Value) Part {
	data := rawjson.Unquote(encoded)
	if actual := sniff(data); IsImageType(actual) && len(data) <= MaxMediaBytes {
		return Part{Kind: Image, URL: "data:" + actual + ";base64," + data}
	}
	return binaryNote(mediaType, len(data))
}

// sniff returns the media type of base64 data. Servers often label every image
// image/png, and providers refuse one whose bytes are something else.
func sniff(data string) string {
	start, _ := base64.StdEncoding.DecodeString(data[:min(len(data), 32)]) // what does not decode is no image
	return http.DetectContentType(start)
}

func binaryNote(mediaType string, encodedLen int) Part {
	size := base64.StdEncoding.DecodedLen(encodedLen)
	return Part{Kind: Text, Text: fmt.Sprintf("[%s, about %d bytes, not shown]", cmp.Or(mediaType, "binary data"), size)}
}
