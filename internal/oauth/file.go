package oauth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/safefile"
)

const (
	fileVersion = 1
	lockPoll    = 20 * time.Millisecond
	longestLead = 5 * time.Minute
)

// grant is what an authorisation server gave, as it is stored.
type grant struct {
	Version      int       `json:"version"`
	Issuer       string    `json:"issuer_sha256"`
	Client       client    `json:"client,omitzero"` // unless the config names one
	Scopes       []string  `json:"scopes,omitempty"`
	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Issued       time.Time `json:"issued"`
	Expires      time.Time `json:"expires,omitzero"`
}

// usable reports whether the access token may be sent.
func (g *grant) usable(now time.Time, rejected string) bool {
	return g != nil && g.AccessToken != rejected && (g.Expires.IsZero() || now.Before(g.Expires))
}

// due reports whether the access token is in the last part of its life.
func (g *grant) due(now time.Time) bool {
	return !g.Expires.IsZero() && g.Expires.Sub(now) < min(g.Expires.Sub(g.Issued)/4, longestLead)
}

// tokenFile is the path of one account's grant. The empty path keeps nothing.
type tokenFile string

// read returns nil if there is no grant. It needs no lock.
func (f tokenFile) read() (*grant, error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the stored token: %w", err)
	}
	return parseGrant(data)
}

func parseGrant(data []byte) (*grant, error) {
	var g grant
	switch err := json.Unmarshal(data, &g); {
	case g.Version > fileVersion:
		return nil, fmt.Errorf("the stored token is in format %d, from a newer Tamis", g.Version)
	case err != nil || g.Version != fileVersion || g.AccessToken == "":
		return nil, errors.New("the stored token is damaged") // err may quote it
	}
	return &g, nil
}

// write needs the lock.
func (f tokenFile) write(g *grant) error {
	if f == "" {
		return nil
	}
	if err := safefile.Write(string(f), append(rawjson.Of(g), '\n'), 0o600); err != nil {
		return fmt.Errorf("storing the token: %w", err)
	}
	return nil
}

// lock keeps other processes from changing the grant. Without it two of them
// could spend one refresh token, which an issuer takes for theft.
func (f tokenFile) lock(ctx context.Context) (unlock func(), err error) {
	if f == "" {
		return func() {}, nil
	}
	dir := filepath.Dir(string(f))
	lock := flock.New(string(f) + ".lock")
	if err = os.MkdirAll(dir, 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("locking the stored token: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil // at worst, it ends with the process
}
