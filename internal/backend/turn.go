package backend

import (
	"bytes"
	"context"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/eventstream"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

const (
	maxReplyBytes  = 32 << 20  // of a whole reply, of one event, or of what is kept of a stream
	maxStreamBytes = 256 << 20 // events cost some hundred bytes a token
	maxErrorBytes  = 64 << 10

	maxAttempts   = 3
	firstPause    = 150 * time.Millisecond
	maxRetryAfter = 3 * time.Second // a longer wait is the caller's to make
	drainWait     = 100 * time.Millisecond
)

// Turn asks the model for one turn. The sequence ends with TurnDone, or with an
// error: a *fault.Error, or ctx's. A passing failure is tried again, but never
// once an event has been yielded.
func (b *Backend) Turn(ctx context.Context, req *convo.Request) iter.Seq2[convo.Event, error] {
	return func(yield func(convo.Event, error) bool) {
		if err := b.refuse(req); err != nil {
			yield(convo.Event{}, err)
			return
		}
		if err := b.turn(ctx, req, yield); err != nil {
			yield(convo.Event{}, err)
		}
	}
}

func (b *Backend) turn(ctx context.Context, req *convo.Request, yield func(convo.Event, error) bool) error {
	fitted := b.fit(req)
	body := b.encode(fitted)
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.3, Multiplier: 3, MaxInterval: maxRetryAfter}
	for attempt := 1; ; attempt++ {
		reply := dialect.NewReply(req, b.origin, yield)
		err := b.exchange(ctx, body, reply)
		switch {
		case err == nil || reply.Abandoned():
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case reply.Started() || attempt == maxAttempts:
			return b.explain(err)
		case refusesEncryption(err):
			b.unencrypted.Store(fitted.Model, true)
			body = b.encode(fitted)
			continue
		}
		pause, passing := isPassing(err)
		if !passing || pause > maxRetryAfter {
			return b.explain(err)
		}
		b.logger.Debug("trying the model again", "error", b.explain(err))
		select {
		case <-time.After(max(pause, pauses.NextBackOff())):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *Backend) encode(req *convo.Request) []byte {
	quirks := &b.quirks
	if _, plain := b.unencrypted.Load(req.Model); plain {
		quirks = new(b.quirks)
		quirks.EncryptedReasoning = false
	}
	return b.codec.encode(req, quirks)
}

// exchange reads the reply as what it is, which need not be what was asked for.
func (b *Backend) exchange(ctx context.Context, body []byte, reply *dialect.Reply) error {
	resp, err := b.send(ctx, http.MethodPost, b.endpoint, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	dec := b.codec.decode(reply)
	if strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream") {
		return b.readStream(ctx, resp.Body, dec, reply)
	}
	whole, err := b.lanes.ReadBody(ctx, resp.Body, resp.ContentLength, maxReplyBytes)
	if err != nil {
		return err
	}
	return dec.Whole(whole)
}

// send returns a successful response, a *refusal or an *unreachable.
func (b *Backend) send(ctx context.Context, method, address string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, netguard.Redact(err)
	}
	req.Header = b.header.Clone()
	resp, err := b.client.Do(req)
	if err != nil {
		return nil, &unreachable{netguard.Redact(err)}
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status says enough
	return nil, &refusal{resp.StatusCode, retryAfter(resp.Header), dialect.ParseError(reason)}
}

func (b *Backend) readStream(ctx context.Context, body io.ReadCloser, dec decoder, reply *dialect.Reply) error {
	lane := b.lanes.Reader(ctx, http.MaxBytesReader(nil, body, maxStreamBytes))
	defer lane.Release()
	for event, err := range eventstream.Read(lane, maxReplyBytes) {
		if err != nil {
			return err
		}
		data := bytes.TrimSpace(event.Data)
		if event.Type == "error" {
			return dialect.ParseError(data)
		}
		last := false
		if len(data) > 0 {
			last, err = dec.Event(data)
		}
		if lane.Keep(int64(reply.Held())); !last && reply.Held() > maxReplyBytes {
			return &http.MaxBytesError{Limit: maxReplyBytes}
		}
		if err == nil && last {
			drain(body)
		}
		if err != nil || last || reply.Abandoned() {
			return err
		}
	}
	return dec.End()
}

// drain reads on to the end of a stream, briefly, so that its connection can be used again.
func drain(body io.ReadCloser) {
	defer time.AfterFunc(drainWait, func() { body.Close() }).Stop()
	_, _ = io.CopyN(io.Discard, body, maxErrorBytes) // the reply is already whole
}
