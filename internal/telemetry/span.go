package telemetry

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Traced runs next under a server span, which continues the caller's trace.
func (t *Telemetry) Traced(next http.Handler) http.Handler {
	if t.tracer == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := t.tracer.Start(ctx, "HTTP", trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		r = r.WithContext(ctx)
		next.ServeHTTP(w, r)
		if r.Pattern != "" && (r.Method == http.MethodPost || r.Method == http.MethodGet || r.Method == http.MethodDelete) {
			span.SetName(r.Method + " " + r.Pattern)
			span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", r.Pattern))
		}
	})
}

// Call is a tool call, under names that the config vouches for.
type Call struct {
	Profile, Server, Tool string
	Decision              policy.Decision
	// TraceParent is that of the MCP client's request, if it sent one.
	TraceParent string
}

// CallSpan is a call in progress.
type CallSpan struct {
	// TraceParent is for the server's _meta; it is "" if tracing is off.
	TraceParent string

	t     *Telemetry
	call  Call
	span  trace.Span
	start time.Time
}

// StartCall begins a call that the gate has decided, whichever way.
func (t *Telemetry) StartCall(ctx context.Context, c Call) CallSpan {
	s := CallSpan{t: t, call: c, start: time.Now()}
	if t.tracer == nil {
		return s
	}
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": c.TraceParent})
	ctx, s.span = t.tracer.Start(ctx, "tools/call "+c.Tool, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("mcp.method.name", "tools/call"),
		attribute.String("gen_ai.operation.name", "execute_tool"),
		attribute.String("gen_ai.tool.name", c.Tool),
		attribute.String("tamis.server_label", c.Server),
		attribute.String("tamis.profile", c.Profile),
		attribute.String("tamis.decision", c.Decision.Outcome.String()),
		attribute.String("tamis.rule", string(c.Decision.Rule)),
	))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	s.TraceParent = carrier["traceparent"]
	return s
}

// End records the outcome, in the audit log's words; it is "" for a call that was not sent.
func (s CallSpan) End(outcome string) {
	c := s.call
	s.t.calls.WithLabelValues(c.Profile, c.Server, c.Tool, c.Decision.Outcome.String(), cmp.Or(outcome, "not_sent")).Inc()
	if outcome != "" {
		s.t.callSeconds.WithLabelValues(c.Server).Observe(time.Since(s.start).Seconds())
	}
	switch {
	case c.Decision.Outcome == policy.Deny:
		end(s.span, "refused")
	case outcome == "ok":
		end(s.span, "")
	default:
		end(s.span, outcome)
	}
}

// StartTurn begins a model turn. model is the name or glob of its config entry.
// Call the result once, with StopFailed if the turn did not end well.
func (t *Telemetry) StartTurn(ctx context.Context, profile, provider, model string) func(convo.Usage, convo.Stop) {
	start := time.Now()
	var span trace.Span
	if t.tracer != nil {
		_, span = t.tracer.Start(ctx, "chat "+model, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
			attribute.String("gen_ai.operation.name", "chat"),
			attribute.String("gen_ai.provider.name", conventionalName(provider)),
			attribute.String("gen_ai.request.model", model),
			attribute.String("tamis.profile", profile),
		))
	}
	return func(usage convo.Usage, stop convo.Stop) {
		t.turns.WithLabelValues(provider, model, string(stop)).Inc()
		t.turnSeconds.WithLabelValues(provider, model).Observe(time.Since(start).Seconds())
		t.tokens.WithLabelValues(profile, provider, model, "input").Add(float64(max(usage.Input, 0)))
		t.tokens.WithLabelValues(profile, provider, model, "output").Add(float64(max(usage.Output, 0)))
		if span == nil {
			return
		}
		span.SetAttributes(
			attribute.Int("gen_ai.usage.input_tokens", usage.Input),
			attribute.Int("gen_ai.usage.output_tokens", usage.Output),
			attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(stop)}),
		)
		if stop == convo.StopFailed {
			end(span, "_OTHER")
		} else {
			end(span, "")
		}
	}
}

func conventionalName(provider string) string {
	switch provider {
	case "xai":
		return "x_ai"
	case "gemini":
		return "gcp.gemini"
	}
	return provider
}

func end(span trace.Span, errorType string) {
	if span == nil {
		return
	}
	if errorType != "" {
		span.SetAttributes(attribute.String("error.type", errorType))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}
