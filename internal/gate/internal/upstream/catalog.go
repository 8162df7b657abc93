package upstream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	maxPages     = 10_000
	maxListBytes = 64 << 20 // over all the pages
)

// listing is a catalogue, with what it takes to tell when it is out of date.
type listing struct {
	catalog *catalog.Catalog
	session *session
	changes int64 // Server.changes before the first page was asked for
	expires time.Time
}

// Catalog returns the server's tools. It is the same pointer for as long as
// they are unchanged, however often they are listed.
func (s *Server) Catalog(ctx context.Context) (*catalog.Catalog, error) {
	now, changes := time.Now(), s.changes.Load()
	s.used.Store(now.UnixNano())
	l := s.listed.Load()
	if l.current(now, changes) {
		return l.catalog, nil
	}
	// A listing under way may have begun before the last change; the next cannot.
	for l = nil; l == nil || l.changes < changes; {
		var err error
		if l, err = s.listing.do(ctx, s.pool, s.refresh); err != nil {
			return nil, s.secrets.clean(err)
		}
	}
	return l.catalog, nil
}

func (l *listing) current(now time.Time, changes int64) bool {
	return l != nil && l.changes >= changes && now.Before(l.expires) && l.session.ctx.Err() == nil
}

func (s *Server) refresh() (*listing, error) {
	previous := s.listed.Load()
	if previous.current(time.Now(), s.changes.Load()) {
		return previous, nil
	}
	defer s.hold()()
	announced := s.watch.announced.Swap(false)
	worth := func(err error) bool { return isTransient(err) || is[*exitError](err) }
	l, err := withSession(s.pool.ctx, s, worth, func(session *session) (*listing, error) {
		l, err := within(s.pool.ctx, s.pool.bounds.list, func(ctx context.Context) (*listing, error) {
			return session.list(ctx, previous != nil && previous.session == session)
		})
		if is[timeout](err) && !session.servesClients() {
			session.end(err) // not busy, so hung
		}
		return l, err
	})
	if err != nil {
		if !is[*connectError](err) {
			err = fmt.Errorf("listing tools: %w", err)
		}
		return nil, err
	}
	changed := previous != nil && !sameCatalog(previous.catalog, l.catalog)
	if previous != nil && !changed {
		l.catalog = previous.catalog
	}
	s.listed.Store(l)
	if changed && !announced {
		s.watch.tell(toolsChanged, jsontext.Value("{}"))
	}
	return l, nil
}

func sameCatalog(a, b *catalog.Catalog) bool {
	return a.Instructions == b.Instructions && len(a.Skipped) == len(b.Skipped) &&
		slices.EqualFunc(a.Tools, b.Tools, func(a, b *catalog.Tool) bool { return bytes.Equal(a.Raw, b.Raw) })
}

// list reads the catalogue; again says that this session has done so before.
func (s *session) list(ctx context.Context, again bool) (*listing, error) {
	l := &listing{session: s, changes: s.server.changes.Load()}
	overHTTP := s.modern && s.server.endpoint.URL != nil
	if again && overHTTP { // with no session to lose, nothing else would reveal a new release
		if info, err := s.discover(ctx); err == nil {
			s.info.Store(info)
		} else if isStale(err) {
			return nil, err
		}
	}
	pages := pages{ttl: s.server.pool.options.CatalogTTL}
	if s.offers("tools") {
		if err := pages.read(ctx, s); err != nil {
			return nil, err
		}
	}
	l.catalog = catalog.New(pages.definitions, s.info.Load().Instructions)
	if overHTTP {
		dropUnmirrorable(l.catalog)
	}
	l.expires = time.Now().Add(pages.ttl)
	return l, nil
}

// dropUnmirrorable leaves out the tools whose arguments cannot be sent as the
// headers that they ask for.
func dropUnmirrorable(c *catalog.Catalog) {
	c.Tools = slices.DeleteFunc(c.Tools, func(tool *catalog.Tool) bool {
		_, err := mcpwire.ParseParamHeaders(tool.InputSchema)
		if err != nil {
			c.Skipped = append(c.Skipped, fmt.Errorf("tool %q: %w", tool.Name, err))
		}
		return err != nil
	})
}

// pages gathers the pages of one tools/list.
type pages struct {
	definitions []jsontext.Value
	bytes       int
	ttl         time.Duration
}

func (p *pages) read(ctx context.Context, s *session) error {
	var (
		first  rawjson.Object
		cursor rawjson.Object
		seen   = make(map[[sha256.Size]byte]bool)
	)
	for range maxPages {
		page, err := s.object(ctx, s.own("tools/list", cursor...))
		// The empty cursor is valid, but some servers end their last page with
		// it. They give themselves away by refusing it or starting again.
		if string(cursor.Get("cursor")) == `""` && (isBadCursor(err) || err == nil && samePage(page, first)) {
			return nil
		}
		if err == nil {
			err = p.add(page)
		}
		next := page.Get("nextCursor")
		if err != nil || rawjson.Absent(next) {
			return err
		}
		if cursor == nil {
			first = page
		}
		digest := sha256.Sum256(next)
		if seen[digest] {
			return protocolError("its pages go round in a circle")
		}
		seen[digest], cursor = true, rawjson.Object{{Name: "cursor", Value: next}}
	}
	return fmt.Errorf("more than %d pages", maxPages)
}

func samePage(a, b rawjson.Object) bool {
	return bytes.Equal(a.Get("tools"), b.Get("tools")) && bytes.Equal(a.Get("nextCursor"), b.Get("nextCursor"))
}

func isBadCursor(err error) bool {
	answer, ok := errors.AsType[*mcpwire.Error](err)
	return ok && answer.Code == mcpwire.CodeInvalidParams
}

func (p *pages) add(page rawjson.Object) error {
	tools := page.Get("tools")
	if tools.Kind() != '[' && tools.Kind() != 'n' { // null is how Go servers spell an empty list
		return protocolError(`its result has no "tools" array`)
	}
	for _, definition := range rawjson.Each(tools) {
		if len(p.definitions) == catalog.MaxTools {
			return fmt.Errorf("more than %d tools", catalog.MaxTools)
		}
		p.definitions = append(p.definitions, definition)
	}
	for _, member := range page { // the definitions alias the page, and so keep all of it
		p.bytes += len(member.Value)
	}
	if ms, err := strconv.ParseFloat(string(page.Get("ttlMs")), 64); err == nil && ms > 0 && ms < float64(p.ttl.Milliseconds()) {
		p.ttl = time.Duration(ms * float64(time.Millisecond))
	}
	if p.bytes > maxListBytes {
		return fmt.Errorf("more than %d MiB of definitions", maxListBytes>>20)
	}
	return nil
}
