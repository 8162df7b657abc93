package main

import (
	"fmt"
	"strings"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

type object = map[string]any

// toolName gives the tools of a CRM, after the two that do something.
func toolName(i int) string {
	if i < 2 {
		return []string{"echo", "blob"}[i]
	}
	i -= 2
	verbs := []string{"get", "list", "search", "create", "delete"}
	nouns := []string{"contact", "company", "deal", "ticket", "note", "task", "invoice", "order", "product", "event"}
	name := verbs[i%5] + "_" + nouns[i/5%10]
	if i >= 50 {
		name += fmt.Sprint("_", i/50)
	}
	return name
}

// toolNames returns the first n names, as an array in JSON and in YAML.
func toolNames(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = toolName(i)
	}
	return string(rawjson.Of(names))
}

// catalogue returns a tools/list result. Each tool has 0.7 kB, as real ones do.
func catalogue(n int) []byte {
	field := func(kind, about string) object { return object{"type": kind, "description": about} }
	tools := make([]object, n)
	for i := range tools {
		tools[i] = object{
			"name": toolName(i),
			"description": fmt.Sprintf("Runs %s against the CRM. Results are paged and sorted by last change; "+
				"pass the cursor of the previous page to continue. Archived records are left out unless asked for.", toolName(i)),
			"inputSchema": object{"type": "object", "properties": object{
				"text":     field("string", "Free text to look for, or to send back."),
				"bytes":    field("integer", "Size of the result in bytes."),
				"id":       field("string", "Identifier of the record, as a search returns it."),
				"cursor":   field("string", "Opaque cursor from the previous page."),
				"archived": field("boolean", "Whether to include archived records."),
			}},
		}
	}
	return rawjson.Of(object{"tools": tools})
}

// blob names a large result: the arguments of the tool of that name.
type blob struct {
	Shape string `json:"text"` // prose, escaped, unicode, records or deep
	Bytes int    `json:"bytes"`
}

// result returns the members of a result of about that size.
func (b blob) result() object {
	fill := func(unit string) string { return strings.Repeat(unit, b.Bytes/len(unit)) }
	var record string
	switch b.Shape {
	case "escaped": // JSON within a string, as most servers send it
		return textResult(fill("{\n  \"id\": 4711,\n  \"name\": \"Acme\",\n  \"tags\": [\"a\", \"b\"]\n},\n"))
	case "unicode":
		return textResult(fill("Société générale d’électricité, 東京都の顧客, клиент 🙂. "))
	case "records":
		record = `{"id":4711,"name":"Acme Corporation","open":true,"score":0.75,"tags":["a","b"]},`
	case "deep":
		record = strings.Repeat(`{"child":`, 100) + "1" + strings.Repeat("}", 100) + ","
	default:
		return textResult(fill("The quick brown fox jumps over the lazy dog. "))
	}
	result := textResult("see the records")
	result["structuredContent"] = rawjson.Object{{Name: "records", Value: []byte("[" + fill(record) + "null]")}}.Encode()
	return result
}

func textResult(text string) object {
	return object{"content": []object{{"type": "text", "text": text}}}
}
