package xaigrpc

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
)

var details = map[xaipb.Image_Detail]string{xaipb.Image_AUTO: "auto", xaipb.Image_LOW: "low", xaipb.Image_HIGH: "high"}

// readContent leaves out empty text, which the SDK puts in every replayed output.
func (h *history) readContent(m *xaipb.Message) []convo.Part {
	var parts []convo.Part
	for i, content := range m.Content {
		var part convo.Part
		image, file := content.GetImageUrl(), content.GetFile()
		switch {
		case image != nil:
			part = convo.Part{Kind: convo.Image, URL: image.ImageUrl, Detail: details[image.Detail]}
		case file != nil:
			part = convo.Part{Kind: convo.File, URL: fileURL(file), Filename: file.Filename}
		default:
			if words := content.GetText(); words != "" {
				parts = append(parts, convo.Part{Kind: convo.Text, Text: words})
			}
			continue
		}
		at := h.at(fmt.Sprintf("content[%d]", i))
		if image.GetFileId() != "" || file.GetFileId() != "" {
			h.refuse(at, "a file_id names a file that xAI keeps, and this gateway has no Files API; send a URL or the data itself")
		}
		if !convo.IsMediaURL(part.URL) {
			h.refuse(at, "needs an http, https or data: URL")
		}
		parts = append(parts, part)
	}
	return parts
}

func fileURL(file *xaipb.File) string {
	if len(file.Data) == 0 {
		return file.Url
	}
	mediaType, _, _ := strings.Cut(cmp.Or(file.MimeType, mime.TypeByExtension(path.Ext(file.Filename)), http.DetectContentType(file.Data)), ";")
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
}
