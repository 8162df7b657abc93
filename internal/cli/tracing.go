package cli

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

const flushTimeout = 5 * time.Second

// trace sets opts to export spans over OTLP/HTTP, if the standard variables name an endpoint.
func (a *app) trace(opts *gateway.Options) error {
	endpoint := a.getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") + a.getenv("OTEL_EXPORTER_OTLP_ENDPOINT")
	if endpoint == "" || a.getenv("OTEL_TRACES_EXPORTER") == "none" || strings.EqualFold(a.getenv("OTEL_SDK_DISABLED"), "true") {
		return nil
	}
	if a.getenv("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc" {
		return usagef("OTEL_EXPORTER_OTLP_PROTOCOL: traces are exported as http/protobuf only; use the collector's HTTP port")
	}
	ctx, logger := context.Background(), opts.Logger
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return usagef("OpenTelemetry: %w", err)
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "tamis"), attribute.String("service.version", gateway.Version())),
		resource.WithFromEnv())
	if err != nil {
		return usagef("OpenTelemetry: %w", err)
	}
	warn := func(err error) {
		logger.Log(ctx, slog.LevelWarn, "traces cannot be exported", "error", netguard.Redact(err))
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	opts.Traces = provider
	a.atExit = append(a.atExit, func() {
		ctx, cancel := context.WithTimeout(ctx, flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	})
	return nil
}
