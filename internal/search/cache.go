package search

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	cacheFormat = "v1" // changes with what vector.encode writes
	maxInMemory = 20_000
	maxOnDisk   = 100_000
)

// lifetime says where a vector may be kept. Those of queries stay off the disk.
type lifetime bool

const (
	transient lifetime = false
	lasting   lifetime = true
)

// cache keeps one model's vectors by the digest of their text: in memory, and as
// a file each. A file that is torn or damaged fails its checksum and is fetched
// again, so processes share the folder without locks.
type cache struct {
	memory *lru.Cache[string, vector]
	dir    string // "" for none
	logger *slog.Logger
	writes atomic.Int64
	warn   sync.Once
}

func newCache(root, model string, logger *slog.Logger) *cache {
	c := &cache{logger: logger}
	c.memory, _ = lru.New[string, vector](maxInMemory) // it refuses only a size below one
	if root != "" {
		c.dir = filepath.Join(root, cacheFormat, digest(model))
	}
	return c
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

func (c *cache) get(passage string, life lifetime) vector {
	key := digest(passage)
	v, ok := c.memory.Get(key)
	if ok || life == transient || c.dir == "" {
		return v
	}
	data, _ := os.ReadFile(filepath.Join(c.dir, key)) // what cannot be read is fetched again
	if v = decodeVector(data); v != nil {
		c.memory.Add(key, v)
	}
	return v
}

func (c *cache) put(passage string, v vector, life lifetime) {
	key := digest(passage)
	c.memory.Add(key, v)
	if life == transient || c.dir == "" {
		return
	}
	if c.writes.Add(1)%(maxOnDisk/10) == 1 {
		c.prune(maxOnDisk)
	}
	err := os.MkdirAll(c.dir, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.dir, key), v.encode(), 0o600)
	}
	if err != nil {
		c.warn.Do(func() { c.logger.Warn("vectors cannot be saved, so the next run will fetch them again", "error", err) })
	}
}

// prune removes all but the newest files. Another process may be doing the same, so errors are expected.
func (c *cache) prune(keep int) {
	entries, _ := os.ReadDir(c.dir)
	if len(entries) <= keep {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(keep, len(files)):] {
		_ = os.Remove(filepath.Join(c.dir, file.Name()))
	}
}
