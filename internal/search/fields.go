package search

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxField is how many bytes of each field are indexed.
const maxField = 16 << 10

// field is a part of a document that has its own weight.
type field int

const (
	nameField field = iota
	titleField
	summaryField // the description's first sentence
	detailField  // the rest of it
	parameterField
	valueField // those of enum and const
	noteField  // what the schema says of its parameters
	labelField
	serverField
	fieldCount
)

func (f field) weight() float32 {
	return [fieldCount]float32{
		nameField: 3, titleField: 2, summaryField: 2, detailField: 0.8,
		parameterField: 0.8, valueField: 1.5, noteField: 0.25,
		labelField: 1, serverField: 0.3,
	}[f]
}

// isProse reports whether words that are neighbours in the field belong together.
func (f field) isProse() bool { return f <= detailField }

// fieldsOf returns the text of each field.
func fieldsOf(doc Document) [fieldCount]string {
	var fields [fieldCount]string
	fields[nameField], fields[titleField] = doc.Tool.Name, doc.Tool.Title
	fields[summaryField], fields[detailField] = firstSentence(doc.Tool.Description)
	fields[parameterField], fields[valueField], fields[noteField] = schemaText(doc.Tool.InputSchema)
	fields[labelField], fields[serverField] = doc.Label, doc.ServerDescription
	for f, s := range fields {
		fields[f] = text.Prefix(s, maxField)
	}
	return fields
}

func firstSentence(s string) (first, rest string) {
	s = strings.TrimSpace(s)
	for i := 1; i < len(s); i++ {
		if s[i] == '\n' || s[i] == ' ' && s[i-1] == '.' {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// schemaText gathers the words of a JSON Schema at any depth, in one pass.
func schemaText(schema jsontext.Value) (parameters, values, notes string) {
	var found [fieldCount]strings.Builder
	add := func(f field, s string) {
		found[f].WriteString(s)
		found[f].WriteByte('\n')
	}
	// keywords holds, for each open object or array, the keyword that it is the value of.
	keywords, keyword := []string{""}, ""
	dec := jsontext.NewDecoder(bytes.NewBuffer(schema), rawjson.Lenient)
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		container, position := dec.StackIndex(dec.StackDepth())
		within := keywords[len(keywords)-1]
		switch kind := token.Kind(); {
		case kind == '{' || kind == '[':
			keywords, keyword = append(keywords, keyword), ""
		case kind == '}' || kind == ']':
			keywords, keyword = keywords[:len(keywords)-1], ""
		case kind != '"':
		case container == '{' && position%2 == 1 && within == "properties":
			add(parameterField, token.String())
		case container == '{' && position%2 == 1:
			keyword = token.String()
		case within == "enum" || keyword == "const":
			add(valueField, token.String())
		case keyword == "description":
			add(noteField, token.String())
		}
	}
	return found[parameterField].String(), found[valueField].String(), found[noteField].String()
}
