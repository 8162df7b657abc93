package xaigrpc

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
)

func (x *exchange) complete(ctx context.Context) error {
	req, events, err := x.start(ctx, false)
	if err != nil {
		return err
	}
	var response *convo.Response
	for event := range events {
		if event.Kind == convo.Started {
			if err := x.commit(req, event.Response); err != nil {
				return err
			}
		}
		response = event.Response
	}
	if response.Err != nil {
		return failure(response)
	}
	return x.send(completion(response, req.echo))
}

func (x *exchange) completeInChunks(ctx context.Context) error {
	req, events, err := x.start(ctx, true)
	if err != nil {
		return err
	}
	t := newTranscript(req.echo)
	var chunk xaipb.Chunk // the SDK takes the id, the time and the model from each one
	for event := range events {
		switch response := event.Response; event.Kind {
		case convo.Started:
			chunk.Id, chunk.Created, chunk.Model = response.ID, timestamppb.New(response.Created), response.Model
			err = x.commit(req, response)
		case convo.Finished:
			chunk.Usage, chunk.Citations, err = usage(response), citations(response), failure(response)
		default:
		}
		if err != nil {
			return err
		}
		pieces := t.relay(event)
		for i := range pieces {
			chunk.Outputs = pieces[i : i+1]
			if err := x.send(&chunk); err != nil {
				return err // leaving the range ends the run
			}
		}
	}
	return nil
}

// start reads the request and has the loop check it. Nothing has run when it returns.
func (x *exchange) start(ctx context.Context, streamed bool) (*request, iter.Seq[convo.Event], error) {
	var in xaipb.Request
	if err := x.stream.Receive(&in); err != nil {
		return nil, nil, err
	}
	config := x.loop.Gate.Config()
	req := &request{
		configured: func(label string) bool { return config.Server(label) != nil },
		stored:     func(id string) (*convo.Response, error) { return x.loop.Stored(ctx, x.caller, id) },
	}
	if err := req.read(&in); err != nil {
		return nil, nil, err
	}
	req.Caller, req.Stream = x.caller, streamed
	events, err := x.loop.Run(ctx, &req.Request)
	return req, events, err
}

// commit sends the headers before any tool runs. A gRPC client that has them
// never repeats the call, not even if the connection breaks.
func (x *exchange) commit(req *request, started *convo.Response) error {
	warnings := slices.Concat(req.warnings, started.Warnings)
	if len(warnings) > 0 { // xAI's SDK shows no metadata
		x.loop.Logger.Info("part of a gRPC request was dropped", "response", started.ID, "warnings", warnings)
	}
	door.AddNotes(x.w.Header(), warnings, started.Findings)
	return x.stream.SendHeaders()
}

func (x *exchange) getStored(ctx context.Context) error {
	var in xaipb.Stored
	if err := x.stream.Receive(&in); err != nil {
		return err
	}
	response, err := x.loop.Stored(ctx, x.caller, bareID(in.ResponseId))
	if err != nil {
		return err
	}
	return x.send(completion(response, decodeEcho(response.Echo)))
}

func (x *exchange) deleteStored(ctx context.Context) error {
	var in xaipb.Stored
	if err := x.stream.Receive(&in); err != nil {
		return err
	}
	if err := x.loop.Delete(ctx, x.caller, bareID(in.ResponseId)); err != nil {
		return err
	}
	return x.send(&xaipb.Stored{ResponseId: in.ResponseId})
}

// bareID lets an id from the Responses API serve here too.
func bareID(id string) string { return cmp.Or(strings.TrimPrefix(id, "resp_"), id) }
