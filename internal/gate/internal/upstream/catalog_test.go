package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// paged answers tools/list by its cursor, as JSON; "" is the first page.
func paged(pages map[string]string) map[string]mcptest.Handler {
	return map[string]mcptest.Handler{"tools/list": func(c *mcptest.Call) (string, error) {
		return pages[string(object(c.Params).Get("cursor"))], nil
	}}
}

func TestPaging(t *testing.T) {
	const alpha, gamma = `"tools":[{"name":"alpha"}]`, `"tools":[{"name":"gamma"}]`
	for name, tc := range map[string]struct {
		pages map[string]string
		want  string // names, or part of the error
	}{
		"an empty page is not the last": {map[string]string{
			"": `{` + alpha + `,"nextCursor":"p/2=="}`, `"p/2=="`: `{"tools":[],"nextCursor":"p/3=="}`, `"p/3=="`: `{` + gamma + `}`,
		}, "[alpha gamma]"},
		"the empty cursor is followed": {map[string]string{
			"": `{` + alpha + `,"nextCursor":""}`, `""`: `{` + gamma + `,"nextCursor":null}`,
		}, "[alpha gamma]"},
		"the empty cursor starts again": {map[string]string{
			"": `{` + alpha + `,"nextCursor":"2"}`, `"2"`: `{` + gamma + `,"nextCursor":""}`, `""`: `{` + alpha + `,"nextCursor":"2"}`,
		}, "[alpha gamma]"},
		"no tools, and the empty cursor": {map[string]string{
			"": `{"tools":[],"nextCursor":""}`, `""`: `{"tools":[],"nextCursor":""}`,
		}, "[]"},
		"a cycle": {map[string]string{
			"": `{` + alpha + `,"nextCursor":"a"}`, `"a"`: `{"tools":[],"nextCursor":"b"}`, `"b"`: `{"tools":[],"nextCursor":"a"}`,
		}, "circle"},
		"no array":       {map[string]string{"": `{}`}, `no "tools" array`},
		"too many tools": {map[string]string{"": `{"tools":[` + strings.Repeat("{},", catalog.MaxTools) + `{}]}`}, "more than 50000 tools"},
	} {
		t.Run(name, func(t *testing.T) {
			_, s := start(t, mcptest.Options{Methods: paged(tc.pages)})
			if c, err := s.Catalog(t.Context()); err != nil {
				wantError(t, err, tc.want)
			} else if got := fmt.Sprint(c.Names()); got != tc.want {
				t.Errorf("tools = %s, want %s", got, tc.want)
			}
		})
	}
}

func TestListChanges(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools, options.PageSize = mcptest.Tools("draft", "keep"), 1
		remote, s := start(t, options)
		var watched notes
		defer s.Watch(watched.notify)()
		before, _ := s.Catalog(t.Context())

		remote.SetTools(mcptest.Tools("keep", "draft")...)
		watched.await(t, toolsChanged+" {}")
		if after, _ := s.Catalog(t.Context()); after != before {
			t.Error("an unchanged list gave a new catalogue")
		}
		remote.SetTools(mcptest.Tools("publish")...)
		eventually(t, "told twice", func() bool { return strings.Count(watched.String(), toolsChanged) >= 2 })
		wantNames(t, s, "publish")
	})
}

func TestChangeAnnouncedWithinAnAnswer(t *testing.T) {
	remote, s := start(t, mcptest.Options{Quiet: true})
	remote.SetTools(mcptest.Tool{Name: "login", Handler: func(c *mcptest.Call) (string, error) {
		remote.Configure(func(o *mcptest.Options) { o.Tools = mcptest.Tools("logout") })
		c.Notify(toolsChanged, "{}")
		return "{}", nil
	}})
	wantNames(t, s, "login")
	mustCall(t, s, "login")
	wantNames(t, s, "logout")
}

func TestChangeDuringAListingIsNotLost(t *testing.T) {
	var lists atomic.Int32
	_, s := start(t, mcptest.Options{Quiet: true, Methods: map[string]mcptest.Handler{"tools/list": func(c *mcptest.Call) (string, error) {
		if lists.Add(1) > 1 {
			return `{"tools":[{"name":"new"}]}`, nil
		}
		c.Notify(toolsChanged, "{}")
		return `{"tools":[{"name":"old"}]}`, nil
	}}})
	wantNames(t, s, "old")
	wantNames(t, s, "new")
}

func TestUnannouncedChangesExpire(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Quiet, options.Tools = true, mcptest.Tools("draft")
		remote := mcptest.New(t, options)
		s := newPool(t, Options{CatalogTTL: 10 * time.Millisecond}).reach(at(remote.URL))
		wantNames(t, s, "draft")
		var watched notes
		defer s.Watch(watched.notify)()
		remote.SetTools(mcptest.Tools("publish")...)
		watched.await(t, toolsChanged)
		wantNames(t, s, "publish")
	})
}

func TestServersTTLOnlyShortens(t *testing.T) {
	for ttlMs, want := range map[string]time.Duration{"0": time.Minute, "-1": time.Minute, "1500": 1500 * time.Millisecond, "1e30": time.Minute} {
		p := pages{ttl: time.Minute}
		if err := p.add(object(`{"tools":[],"ttlMs":` + ttlMs + `}`)); err != nil || p.ttl != want {
			t.Errorf("ttlMs %s gave %v, %v; want %v", ttlMs, p.ttl, err, want)
		}
	}
}

func TestACallCostsOneRequest(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Quiet, options.Tools = true, mcptest.Tools("get")
		remote, s := start(t, options)
		names(t, s)
		posts := func() int { return len(remote.Requests()) - len(remote.Requests("")) }
		before := posts()
		for range 20 {
			names(t, s)
			mustCall(t, s, "get")
		}
		if got := posts() - before; got != 20 {
			t.Errorf("20 calls cost %d requests", got)
		}
	})
}

func TestCredentialsAreKeptApart(t *testing.T) {
	for _, header := range []string{"Authorization", "X-Team"} {
		remote := mcptest.New(t, mcptest.Options{ToolsFor: func(h http.Header) []mcptest.Tool { return mcptest.Tools("view_" + h.Get(header)) }})
		pool := newPool(t, Options{})
		for _, who := range []string{"payroll", "rota", "payroll"} {
			e := at(remote.URL)
			e.Header = http.Header{header: {who}}
			wantNames(t, pool.reach(e), "view_"+who)
		}
		wantCount(t, "sessions", remote.Requests("initialize"), 2)
	}
}

func TestConcurrentListingsAreShared(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	remote, s := start(t, mcptest.Options{Quiet: true, Methods: map[string]mcptest.Handler{"tools/list": func(*mcptest.Call) (string, error) {
		close(arrived)
		<-release
		return `{"tools":[{"name":"get"}]}`, nil
	}}})
	ctx, cancel := context.WithCancel(t.Context())
	var first, others sync.WaitGroup
	first.Go(func() {
		if _, err := s.Catalog(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("the caller that left got %v", err)
		}
	})
	<-arrived
	for range 10 {
		others.Go(func() {
			if _, err := s.Catalog(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	cancel()
	first.Wait()
	close(release)
	others.Wait()
	wantCount(t, "listings", remote.Requests("tools/list"), 1)
}

func TestListingIsRetried(t *testing.T) {
	failures := []mcptest.Handler{mcptest.Drop, mcptest.Status(http.StatusServiceUnavailable)}
	var attempts atomic.Int32
	_, s := start(t, mcptest.Options{Methods: map[string]mcptest.Handler{"tools/list": func(c *mcptest.Call) (string, error) {
		if n := int(attempts.Add(1)); n <= len(failures) {
			return failures[n-1](c)
		}
		return `{"tools":[{"name":"get"}]}`, nil
	}}})
	wantNames(t, s, "get")
}

func TestServerWithoutTools(t *testing.T) {
	remote, s := start(t, mcptest.Options{Methods: map[string]mcptest.Handler{"initialize": func(*mcptest.Call) (string, error) {
		return `{"protocolVersion":"2025-03-26","capabilities":{"prompts":{}},"instructions":"Prompts only."}`, nil
	}}})
	if c, err := s.Catalog(t.Context()); err != nil || len(c.Tools) != 0 || c.Instructions != "Prompts only." {
		t.Errorf("Catalog = %+v, %v", c, err)
	}
	wantCount(t, "listings", remote.Requests("tools/list"), 0)
}

func TestBadHeaderAnnotationDropsAToolOnModernHTTPOnly(t *testing.T) {
	tools := []mcptest.Tool{{Name: "good"}, {Name: "bad", Schema: `{"properties":{"a":{"type":"array","x-mcp-header":"A"}}}`}}
	_, legacy := start(t, mcptest.Options{Tools: tools})
	wantNames(t, legacy, "bad", "good")
	_, modern := start(t, mcptest.Options{Tools: tools, Modern: true})
	wantNames(t, modern, "good")
	c, _ := modern.Catalog(t.Context())
	wantError(t, errors.Join(c.Skipped...), `"bad"`, "x-mcp-header")
}
