package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

// output writes a connection's messages, one a line. A pipe has no deadlines, so
// the writing is done by a goroutine that can be left behind.
type output struct {
	life    context.Context
	queue   chan mcpwire.Message
	written chan struct{}
}

// newOutput calls fail, which must end life, if the client stops reading.
func newOutput(life context.Context, w io.Writer, fail context.CancelCauseFunc) *output {
	o := &output{life, make(chan mcpwire.Message), make(chan struct{})}
	go func() {
		defer close(o.written)
		stuck := time.AfterFunc(door.WriteTimeout, func() { fail(fmt.Errorf("the client has read nothing for %v", door.WriteTimeout)) })
		stuck.Stop()
		for m := range o.queue {
			stuck.Reset(door.WriteTimeout)
			err := mcpwire.WriteLine(w, m)
			if stuck.Stop(); err != nil {
				fail(fmt.Errorf("writing to the client: %w", err))
				return
			}
		}
	}()
	return o
}

func (o *output) send(m mcpwire.Message) error {
	select {
	case o.queue <- m:
		return nil
	case <-o.life.Done():
		return context.Cause(o.life)
	}
}

// close waits for the last message to be written. Nothing may be sent after it.
func (o *output) close() {
	close(o.queue)
	select {
	case <-o.written:
	case <-o.life.Done():
	}
}

// leadingID finds the id in the beginning of a message that was too large to
// read, so that its sender is not left waiting. It is nil if the id comes later.
func leadingID(beginning []byte) jsontext.Value {
	dec := jsontext.NewDecoder(bytes.NewBuffer(beginning))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil
	}
	for {
		name, err := dec.ReadToken()
		if err != nil {
			return nil
		}
		isID := name.String() == "id"
		value, err := dec.ReadValue()
		if err != nil {
			return nil
		}
		if isID && (value.Kind() == '"' || value.Kind() == '0') {
			return value
		}
	}
}
