package xaigrpc

import (
	"encoding/base64"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
)

func FuzzNoMessageEscapesTheCount(f *testing.F) {
	f.Add([]byte("\x0a\x04\x0a\x00\x0a\x00\xd2\x01\x02\x06\x08"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var req xaipb.Request
		counted := countFields(data, req.ProtoReflect().Descriptor())
		if proto.Unmarshal(data, &req) != nil {
			return
		}
		decoded := len(req.Messages) + len(req.Tools) + len(req.Include)
		for _, m := range req.Messages {
			decoded += len(m.Content) + len(m.ToolCalls)
		}
		if counted < decoded {
			t.Fatalf("counted %d of %d", counted, decoded)
		}
	})
}

func FuzzReceipt(f *testing.F) {
	f.Add(`{"server":"crm","output":"é\u0000"}`)
	f.Fuzz(func(t *testing.T, contents string) {
		r, err := decodeReceipt(receiptPrefix + base64.RawURLEncoding.EncodeToString([]byte(contents)))
		if err != nil {
			return
		}
		if again, err := decodeReceipt(r.encode()); err != nil || again.encode() != r.encode() {
			t.Fatalf("written again, it is %+v, %v", again, err)
		}
	})
}
