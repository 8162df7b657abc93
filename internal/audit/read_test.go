package audit

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"
)

func line(tool string) string {
	return `{"version":1,"tool":"` + tool + `","decision":"deny","new":1}` + "\n"
}

func TestReadSkipsDamageAndOpensCompressedFiles(t *testing.T) {
	cfg := inTempDir(t)
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	w.Write([]byte(line("a")))
	must(t, errors.Join(w.Close(),
		os.WriteFile(cfg.Path+".10.gz", compressed.Bytes(), 0o600),
		os.WriteFile(cfg.Path+".2", []byte("\x00\x00\n\n{}\n"+line("b")+strings.Repeat("x", 2*maxLineBytes)), 0o600),
		os.WriteFile(cfg.Path+".bak", []byte(line("stray")), 0o600),
		os.WriteFile(cfg.Path, []byte(strings.Repeat("x", 3*maxLineBytes)+"\n"+line("c")+`{"version":1,`), 0o600),
	))
	wantTools(t, cfg, "a b c", 5)
}

func TestANewerFormatIsAnError(t *testing.T) {
	cfg := inTempDir(t)
	must(t, os.WriteFile(cfg.Path, []byte(`{"version":2,"tool":{"name":"a"}}`), 0o600))
	if _, err := Read(cfg, "", nil); err == nil || !strings.Contains(err.Error(), "upgrade Tamis") {
		t.Errorf("Read: %v", err)
	}
}

func FuzzDamageHidesNoLaterRecord(f *testing.F) {
	f.Add(line("a")[:20])
	f.Fuzz(func(t *testing.T, damage string) {
		var last Record
		_, err := readLines(bufio.NewReader(strings.NewReader(damage+"\n"+line("last"))), func(r Record) { last = r })
		if err == nil && last.Tool != "last" {
			t.Errorf("the last record read is %+v", last)
		}
	})
}

func BenchmarkReadLine(b *testing.B) {
	cfg := inTempDir(b)
	l := open(b, cfg)
	e, err := l.Before(call("search_contacts"))
	must(b, errors.Join(err, l.After(e, Outcome{OK, 100})))
	pair, err := os.ReadFile(cfg.Path)
	must(b, errors.Join(err, os.WriteFile(cfg.Path, bytes.Repeat(pair, b.N/2), 0o600)))
	b.ResetTimer()
	_, err = Read(cfg, "", func(Record) {})
	must(b, err)
}
