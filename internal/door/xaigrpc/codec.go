package xaigrpc

import (
	"context"
	"io"
	"net/http"

	"connectrpc.com/connect/v2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// meteredGzip charges a request at its expanded size.
type meteredGzip struct {
	connect.Compressor
	r *http.Request
}

func (g meteredGzip) Decompress(compressed io.Reader) (io.ReadCloser, error) {
	expanded, err := g.Compressor.Decompress(compressed)
	return door.Meter(g.r, expanded), err
}

// meteredProto counts a request's fields before it decodes them, since one of
// two bytes can become a struct of two hundred.
type meteredProto struct {
	connect.Codec
	r *http.Request
}

func (c meteredProto) UnmarshalRead(_ context.Context, src io.Reader, into any) error {
	data, err := io.ReadAll(src)
	if err != nil {
		return err
	}
	message := into.(proto.Message)
	fields := countFields(data, message.ProtoReflect().Descriptor())
	if fields > rawjson.MaxValues {
		return fault.New(fault.Invalid, "the request has %d fields, and the limit is %d", fields, rawjson.MaxValues)
	}
	if err := door.ChargeValues(c.r, fields); err != nil {
		return err
	}
	return proto.Unmarshal(data, message)
}

// countFields counts at every depth, which xAI's messages bound: none holds itself.
// It leaves malformed data to the decoder.
func countFields(data []byte, kind protoreflect.MessageDescriptor) (count int) {
	for len(data) > 0 {
		number, wireType, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		if field := kind.Fields().ByNumber(number); field != nil && wireType == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(data)
			switch content, _ := protowire.ConsumeBytes(data[tag:]); {
			case field.Message() != nil:
				count += countFields(content, field.Message())
			case field.IsPacked():
				count += len(content)
			}
		}
		count, data = count+1, data[size:]
	}
	return count
}
