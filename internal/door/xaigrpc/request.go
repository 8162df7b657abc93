package xaigrpc

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// request is a message on its way to becoming a [loop.Request].
type request struct {
	loop.Request
	configured func(label string) bool
	stored     func(id string) (*convo.Response, error)

	in       *xaipb.Request
	echo     echo
	warnings []string
	err      error // the first fault
}

func (r *request) read(in *xaipb.Request) error {
	r.in, r.InheritInstructions = in, true
	message := in.ProtoReflect()
	if path := unknownField(message); path != "" {
		// It may be a restriction that a newer SDK has, so it cannot be passed over.
		return fault.Field(path, "is not known to this gateway, which cannot honour it; leave it unset, or upgrade the gateway")
	}
	if in.Model == "" {
		r.refuse("model", "is required")
	}
	for i := range fields {
		if f := &fields[i]; r.err == nil && message.Has(message.Descriptor().Fields().ByName(f.name)) {
			r.readField(f)
		}
	}
	if len(r.Items) == 0 && r.Previous == "" {
		r.refuse("messages", "needs at least one message with content")
	}
	if r.echo.settings = settings(in); r.Store {
		r.Echo = r.echo.encode()
	}
	return r.err
}

// unknownField returns the path of a field that xai.proto lacks, such as
// "tools[0].mcp.<field 7>", or "".
func unknownField(m protoreflect.Message) (path string) {
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		return fmt.Sprintf("<field %d>", number)
	}
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Message() == nil || f.IsMap():
		case f.IsList():
			for i := 0; i < v.List().Len() && path == ""; i++ {
				if inner := unknownField(v.List().Get(i).Message()); inner != "" {
					path = fmt.Sprintf("%s[%d].%s", f.Name(), i, inner)
				}
			}
		default:
			if inner := unknownField(v.Message()); inner != "" {
				path = fmt.Sprintf("%s.%s", f.Name(), inner)
			}
		}
		return path == ""
	})
	return path
}

func (r *request) refuse(field, format string, args ...any) {
	if r.err == nil {
		r.err = fault.Field(field, format, args...)
	}
}

func (r *request) refuseValue(field string, value protoreflect.Enum) {
	r.refuse(field, "the value %d is not known to this gateway", value.Number())
}

// drop warns, once, of a setting that has no effect.
func (r *request) drop(field, why string) {
	if warning := field + " was dropped: " + why; !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

func (r *request) count(field string, n int32) int {
	if n < 1 {
		r.refuse(field, "must be at least 1; leave it unset for no limit")
	}
	return int(n)
}

// number returns the decimal that the caller wrote: 0.7, not 0.699999988.
func (r *request) number(field string, f float32, low, high float64) *float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	if inRange := low <= wide && wide <= high; !inRange {
		r.refuse(field, "must be between %v and %v", low, high)
	}
	return &wide
}

func (r *request) schema(field, written string) jsontext.Value {
	raw := jsontext.Value(written)
	if raw.Kind() != '{' || rawjson.CheckDepth(raw) != nil || raw.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) != nil {
		r.refuse(field, "must be a JSON Schema, written as one JSON object with no repeated key and at most %d levels", rawjson.MaxDepth)
	}
	return raw
}

func (r *request) readN() {
	if r.in.N != 1 {
		r.refuse("n", "must be 1, since each answer would make its own tool calls; send one request for each")
	}
}

func (r *request) readInclude() {
	for _, option := range r.in.Include {
		if option != xaipb.Include_INCLUDE_MCP_CALL_OUTPUT && option != xaipb.Include_INCLUDE_VERBOSE_STREAMING {
			r.drop("a value of include", "only mcp_call_output adds anything")
		}
	}
}

func (r *request) readFormat() {
	switch format := r.in.ResponseFormat; format.FormatType {
	case xaipb.Format_UNSET, xaipb.Format_TEXT:
		if format.Schema != "" {
			r.refuse("response_format.schema", "needs the format_type FORMAT_TYPE_JSON_SCHEMA")
		}
	case xaipb.Format_JSON_OBJECT:
		r.Format = &convo.Format{}
	case xaipb.Format_JSON_SCHEMA:
		r.Format = &convo.Format{Name: "response", Schema: r.schema("response_format.schema", format.Schema)}
	default:
		r.refuseValue("response_format.format_type", format.FormatType)
	}
}

var efforts = map[xaipb.Effort]string{
	xaipb.Effort_EFFORT_NONE: "none", xaipb.Effort_EFFORT_LOW: "low", xaipb.Effort_EFFORT_MEDIUM: "medium",
	xaipb.Effort_EFFORT_HIGH: "high", xaipb.Effort_EFFORT_XHIGH: "xhigh",
}

func (r *request) readEffort() {
	if r.ReasoningEffort = efforts[r.in.ReasoningEffort]; r.ReasoningEffort == "" {
		r.refuseValue("reasoning_effort", r.in.ReasoningEffort)
	}
}

func (r *request) readTier() {
	switch tier := r.in.ServiceTier; tier {
	case xaipb.Tier_TIER_DEFAULT:
	case xaipb.Tier_TIER_PRIORITY:
		r.pass("service_tier", "priority")
	default:
		r.refuseValue("service_tier", tier)
	}
}
