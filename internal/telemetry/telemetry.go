// Package telemetry measures requests, model turns and tool calls, as Prometheus
// metrics and as OpenTelemetry spans in the MCP and GenAI conventions.
//
// No label or attribute is a value that a caller or a model chose, and none holds
// a prompt, an argument, a result or a URL.
package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/trace"
)

// Other stands in a label for any name that the config does not vouch for.
const Other = "_other"

// Telemetry is the instruments of one gateway.
type Telemetry struct {
	tracer   trace.Tracer // nil if tracing is off, which then costs nothing
	registry *prometheus.Registry

	requests, calls, turns, tokens *prometheus.CounterVec
	callSeconds, turnSeconds       *prometheus.HistogramVec
}

// New returns the instruments. traces may be nil. inFlight counts the requests in progress.
func New(traces trace.TracerProvider, version string, inFlight func() float64) *Telemetry {
	t := &Telemetry{registry: prometheus.NewRegistry()}
	if traces != nil {
		t.tracer = traces.Tracer("github.com/tamis-mcp/tamis", trace.WithInstrumentationVersion(version))
	}
	add := promauto.With(t.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300}
		return add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	t.requests = counter("tamis_requests_total", "Requests to a door, by whether the caller was admitted.", "door", "profile", "admission")
	t.calls = counter("tamis_tool_calls_total", "Tool calls, by the gate's decision and their outcome.", "profile", "server_label", "tool", "decision", "outcome")
	t.callSeconds = seconds("tamis_tool_call_duration_seconds", "Time that allowed calls took.", "server_label")
	t.turns = counter("tamis_model_turns_total", "Model turns, by how they stopped.", "provider", "model", "stop")
	t.turnSeconds = seconds("tamis_model_turn_duration_seconds", "Time that model turns took.", "provider", "model")
	t.tokens = counter("tamis_model_tokens_total", "Tokens that providers reported.", "profile", "provider", "model", "type")
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "tamis_requests_in_flight", Help: "Requests in progress, open streams included."}, inFlight)
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return t
}

// Handler serves the metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Admission counts a request that a door admitted, or refused for the given reason.
func (t *Telemetry) Admission(door, profile, admission string) {
	t.requests.WithLabelValues(door, profile, admission).Inc()
}
