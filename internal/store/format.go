package store

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// formatVersion changes only if a member is renamed or given another meaning,
// and decode must then go on reading every earlier one.
const formatVersion = 1

// envelope is the stored form of a response.
type envelope struct {
	Version  int             `json:"version"` // first, so that it is read even if the rest is foreign
	Response *convo.Response `json:"response"`
	Error    string          `json:"error,omitzero"` // of a failed response, as its caller may read it
}

func encode(r *convo.Response) ([]byte, error) {
	stored := envelope{Version: formatVersion, Response: r}
	if r.Err != nil {
		stored.Error = fault.From(r.Err).Message
	}
	// The encoder writes straight into the buffer, and would copy it all to keep a quarter free.
	size := 512 + len(r.Instructions) + len(r.Echo) + convo.Size(r.Input) + convo.Size(r.Output)
	body := bytes.NewBuffer(make([]byte, 0, size+size/2))
	err := json.MarshalWrite(body, &stored, rawjson.Lenient, jsontext.PreserveRawStrings(true))
	return body.Bytes(), err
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
	case stored.Response.Stop == convo.StopFailed:
		stored.Response.Err = &fault.Error{Message: stored.Error}
	}
	return stored.Response, nil
}
