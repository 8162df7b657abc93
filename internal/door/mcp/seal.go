package mcp

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"sync/atomic"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

var errForged = errors.New("not signed by this gateway for this use")

// seal signs what a client holds on the door's behalf, so that any replica can
// trust it, also after a restart. The key is fetched when it is first needed.
type seal struct {
	secret func(ctx context.Context, name string) ([]byte, error)
	key    atomic.Pointer[[]byte]
}

// close returns a token that holds payload, readable by anyone, and that opens
// only under the same binding.
func (s *seal) close(ctx context.Context, payload []byte, binding ...string) (string, error) {
	signature, err := s.sign(ctx, payload, binding)
	return base64.RawURLEncoding.EncodeToString(append(signature, payload...)), err
}

func (s *seal) open(ctx context.Context, token string, binding ...string) (payload []byte, err error) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(raw) < sha256.Size {
		return nil, errForged
	}
	signature, err := s.sign(ctx, raw[sha256.Size:], binding)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(signature, raw[:sha256.Size]) {
		return nil, errForged
	}
	return raw[sha256.Size:], nil
}

func (s *seal) sign(ctx context.Context, payload []byte, binding []string) ([]byte, error) {
	key := s.key.Load()
	if key == nil {
		fetched, err := s.secret(ctx, "mcp door")
		if err != nil {
			return nil, &fault.Error{Message: "the gateway cannot reach its store; try again shortly", Cause: err}
		}
		key = &fetched
		s.key.Store(key)
	}
	mac := hmac.New(sha256.New, *key)
	mac.Write(rawjson.Of(binding)) // an array ends where it ends, whatever follows
	mac.Write(payload)
	return mac.Sum(nil), nil
}
