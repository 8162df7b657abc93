package store

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// formatVersion changes only if a member is renamed or given another meaning,
// and decode must then go on reading every earlier one.
const formatVersion = 1

// envelope is the stored form of a response.
type envelope struct {
	Version  int             `json:"version"` // first, so that it is read even if the rest is foreign
	Response *convo.Response `json:"response"`
}

func encode(r *convo.Response) ([]byte, error) {
	return json.Marshal(envelope{formatVersion, r}, rawjson.Lenient, jsontext.PreserveRawStrings(true))
}

func decode(body []byte) (*convo.Response, error) {
	var stored envelope
	switch err := json.Unmarshal(body, &stored, rawjson.Lenient); {
	case stored.Version > formatVersion:
		return nil, fmt.Errorf("a newer Tamis wrote it (format %d, and this one knows %d); upgrade Tamis", stored.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case stored.Response == nil:
		return nil, errors.New("it is damaged: no response")
	}
	return stored.Response, nil
}
