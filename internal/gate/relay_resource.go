package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Resources returns the open resources of a mounted view, as the array of a
// resources/list result. URIs are never rewritten, since results link to them.
func (v *View) Resources(ctx context.Context) (jsontext.Value, error) {
	return v.list(ctx, resourceShelf())
}

// Templates returns the resource templates whose own text an opening admits.
func (v *View) Templates(ctx context.Context) (jsontext.Value, error) {
	return v.list(ctx, templateShelf())
}

// ReadResource relays resources/read for the URI in c.Name. A resource that is
// hidden or unknown gets [mcpwire.CodeResourceNotFound], whatever the server's era.
func (v *View) ReadResource(ctx context.Context, c Call) (Result, error) {
	s, err := route(ctx, c.Name, v.open(ctx, resourceShelf()))
	if err != nil {
		return Result{}, err
	}
	result, err := s.relayRound(ctx, "resources/read", uriParams(c.Name), c)
	if code := errorCode(err); code == mcpwire.CodeResourceNotFound || code == mcpwire.CodeInvalidParams {
		return Result{}, resourceNotFound(c.Name)
	}
	if opening := s.relayGrant().Resources; err == nil && !opening.IsAll() {
		result = ownResult(openContents(result.Raw, opening))
	}
	return result, err
}

// openContents drops the hidden resources that came with a folder. A lone entry
// is the resource that was asked for, however its server respells the URI.
func openContents(result jsontext.Value, opening policy.Opening) jsontext.Value {
	members := rawjson.Split(result)
	contents := rawjson.Elements(members.Get("contents"))
	if len(contents) < 2 {
		return result
	}
	contents = slices.DeleteFunc(contents, func(content jsontext.Value) bool {
		return !admitsURI(opening, rawjson.Split(content).Text("uri"))
	})
	return members.With("contents", rawjson.Array(contents)).Encode()
}

func uriParams(uri string) rawjson.Object {
	return rawjson.Object{{Name: "uri", Value: rawjson.Quote(uri)}}
}

func resourceNotFound(uri string) error {
	return &mcpwire.Error{Code: mcpwire.CodeResourceNotFound, Message: "resource not found", Data: uriParams(uri).Encode()}
}

// route returns the one server, of those given, that may be sent a URI or a
// template. Where several admit it, it goes to the one whose lists claim it best:
// trying each in turn would tell the others what was asked.
func route(ctx context.Context, uri string, servers []*Server) (*Server, error) {
	servers = slices.DeleteFunc(slices.Clone(servers), func(s *Server) bool { return !resourceShelf().admits(s, uri) })
	if len(servers) == 1 {
		return servers[0], nil
	}
	resources, resourcesErr := gather(ctx, servers, resourceShelf())
	templates, templatesErr := gather(ctx, servers, templateShelf())
	entries := slices.Concat(resources, templates)

	owners := claimants(entries, func(key string) bool { return key == uri })
	if len(owners) == 0 {
		owners = claimants(templates, func(template string) bool { return expandsTo(template, uri) })
	}
	if len(owners) == 0 {
		if err := cmp.Or(resourcesErr, templatesErr); err != nil {
			return nil, err
		}
		// A tool's result may link to a resource that no list has.
		scheme, _, _ := strings.Cut(uri, ":")
		owners = claimants(entries, func(key string) bool { return strings.HasPrefix(key, scheme+":") })
	}
	switch len(owners) {
	case 0:
		return nil, resourceNotFound(uri)
	case 1:
		return owners[0], nil
	}
	return nil, mcpwire.Errorf(mcpwire.CodeInvalidParams, "%q could belong to server %q or to server %q; connect to that server alone to reach it",
		text.Prefix(uri, 200), owners[0].Label, owners[1].Label)
}

func claimants(entries []entry, claims func(key string) bool) []*Server {
	var servers []*Server
	for _, e := range entries {
		if claims(e.key) && !slices.Contains(servers, e.server) {
			servers = append(servers, e.server)
		}
	}
	return servers
}

// expandsTo reports whether uri fits an RFC 6570 template, any text standing for an expression.
func expandsTo(template, uri string) bool {
	var glob strings.Builder
	for template != "" {
		literal, rest, found := strings.Cut(template, "{")
		if glob.WriteString(literal); found {
			glob.WriteByte('*')
		}
		_, template, _ = strings.Cut(rest, "}")
	}
	return policy.Pattern{Text: glob.String()}.Match(uri)
}
