package policy

import (
	stdjson "encoding/json" //nolint:depguard // only for Number, the validator's exact number type
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Exact arithmetic on a number costs time in proportion to its digits and its exponent.
const (
	maxDigits         = 1000
	maxExponentDigits = 3
)

// decode is the one strict scan of a call's arguments: valid UTF-8, no duplicate
// keys, bounded depth and size. It hands each number's digits to number.
func decode(data jsontext.Value, number func(digits string) (any, error)) (any, error) {
	if err := rawjson.CheckDepth(data); err != nil {
		return nil, err
	}
	dec := rawjson.NewDecoder(data)
	defer dec.Release()
	value, err := decodeValue(dec, number)
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("unexpected text after the value")
	}
	return value, nil
}

func decodeValue(dec *rawjson.Decoder, number func(string) (any, error)) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for dec.PeekKind() != '}' {
			if token, err = dec.ReadToken(); err != nil {
				return nil, err
			}
			key := token.String()
			if object[key], err = decodeValue(dec, number); err != nil {
				return nil, err
			}
		}
		_, err = dec.ReadToken()
		return object, err
	case '[':
		array := []any{}
		for dec.PeekKind() != ']' {
			element, err := decodeValue(dec, number)
			if err != nil {
				return nil, err
			}
			array = append(array, element)
		}
		_, err = dec.ReadToken()
		return array, err
	case '"':
		return token.String(), nil
	case '0':
		return number(token.String())
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func schemaNumber(digits string) (any, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(digits), "e")
	if len(digits) > maxDigits || len(strings.TrimLeft(exponent, "+-0")) > maxExponentDigits {
		return nil, errors.New("a number is out of range")
	}
	return stdjson.Number(digits), nil
}
