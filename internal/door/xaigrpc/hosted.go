package xaigrpc

import (
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// hosted is a tool that the provider runs, as Responses spells it.
type hosted struct {
	Type    string `json:"type"`
	Filters struct {
		Allowed  []string `json:"allowed_domains,omitempty"`
		Excluded []string `json:"excluded_domains,omitempty"`
	} `json:"filters,omitempty"`
	Location        *location `json:"user_location,omitzero"`
	AllowedHandles  []string  `json:"allowed_x_handles,omitempty"`
	ExcludedHandles []string  `json:"excluded_x_handles,omitempty"`
	From            string    `json:"from_date,omitzero"`
	To              string    `json:"to_date,omitzero"`
	Images          bool      `json:"enable_image_understanding,omitzero"`
	ImageSearch     bool      `json:"enable_image_search,omitzero"`
	Videos          bool      `json:"enable_video_understanding,omitzero"`
}

type location struct {
	Type     string `json:"type"`
	Country  string `json:"country,omitzero"`
	City     string `json:"city,omitzero"`
	Region   string `json:"region,omitzero"`
	Timezone string `json:"timezone,omitzero"`
}

func (h hosted) tool() convo.Hosted { return convo.Hosted{Type: h.Type, Raw: rawjson.Of(h)} }

func webSearch(s *xaipb.WebSearch) convo.Hosted {
	h := hosted{Type: "web_search", Images: s.EnableImageUnderstanding, ImageSearch: s.EnableImageSearch}
	h.Filters.Allowed, h.Filters.Excluded = s.AllowedDomains, s.ExcludedDomains
	if l := s.UserLocation; l != nil {
		h.Location = &location{"approximate", l.Country, l.City, l.Region, l.Timezone}
	}
	return h.tool()
}

func xSearch(s *xaipb.XSearch) convo.Hosted {
	return hosted{
		Type: "x_search", AllowedHandles: s.AllowedXHandles, ExcludedHandles: s.ExcludedXHandles,
		From: date(s.FromDate), To: date(s.ToDate), Images: s.EnableImageUnderstanding, Videos: s.EnableVideoUnderstanding,
	}.tool()
}

func date(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.DateOnly)
}

// hostedCall returns an Opaque item as a call, and its entry in the usage. The
// call is nil for a step that gRPC has no type for.
func hostedCall(it *convo.Item) (*xaipb.ToolCall, xaipb.Usage_Tool) {
	step := rawjson.Split(it.Raw) // what is no object has no type
	kind := step.Text("type")
	call := &xaipb.ToolCall{Id: valid(step.Text("id")), Status: xaipb.ToolCall_COMPLETED}
	var used xaipb.Usage_Tool
	switch {
	case kind == "web_search_call":
		call.Type, used = xaipb.ToolCall_WEB_SEARCH, xaipb.Usage_WEB_SEARCH
	case kind == "x_search_call", kind == "custom_tool_call" && strings.HasPrefix(step.Text("name"), "x_"):
		call.Type, used = xaipb.ToolCall_X_SEARCH, xaipb.Usage_X_SEARCH
	case kind == "code_interpreter_call":
		call.Type, used = xaipb.ToolCall_CODE_EXECUTION, xaipb.Usage_CODE_EXECUTION
	default:
		return nil, xaipb.Usage_UNSET
	}
	if step.Text("status") == "failed" {
		call.Status, used = xaipb.ToolCall_FAILED, xaipb.Usage_UNSET
	}
	arguments := cmp.Or(step.Text("arguments"), step.Text("input"), string(step.Get("action")), "{}")
	if code := step.Get("code"); !rawjson.Absent(code) {
		arguments = string(rawjson.Object{}.With("code", code).Encode())
	}
	name := cmp.Or(step.Text("name"), strings.ToLower(call.Type.String()))
	call.Function = &xaipb.ToolCall_Function{Name: valid(name), Arguments: valid(arguments)}
	return call, used
}

// citations returns the pages that the provider cited, each once.
func citations(response *convo.Response) []string {
	var urls []string
	seen := map[string]bool{"": true}
	for _, it := range response.Output {
		for _, part := range it.Parts {
			for _, raw := range rawjson.Elements(part.Annotations) {
				if url := valid(rawjson.Split(raw).Text("url")); !seen[url] {
					urls, seen[url] = append(urls, url), true
				}
			}
		}
	}
	return urls
}
