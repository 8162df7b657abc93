package mcp

import (
	"bytes"
	"context"
	"testing"
)

func FuzzOnlyWhatWasSealedOpens(f *testing.F) {
	f.Add([]byte("payload"), "ada", "bob", "AAAA")
	f.Fuzz(func(t *testing.T, payload []byte, owner, stranger, forged string) {
		s := &seal{secret: func(context.Context, string) ([]byte, error) { return []byte("key"), nil }}
		token, _ := s.close(t.Context(), payload, owner)
		if opened, err := s.open(t.Context(), token, owner); err != nil || !bytes.Equal(opened, payload) {
			t.Fatalf("got %q, %v", opened, err)
		}
		if _, err := s.open(t.Context(), token, owner, stranger); err == nil {
			t.Fatal("it opened under another binding")
		}
		if _, err := s.open(t.Context(), forged, owner); err == nil {
			t.Fatal("a forgery opened")
		}
	})
}
