// Package xaipb holds the messages of xAI's gRPC API, generated from xai.proto.
package xaipb

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.76.0 generate
