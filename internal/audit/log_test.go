package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, cfg config.Audit) *Log {
	t.Helper()
	l, err := Open(cfg, "", nil)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func inTempDir(t testing.TB) config.Audit {
	return config.Audit{Path: filepath.Join(t.TempDir(), "audit.jsonl")}
}

func call(tool string) Call {
	return Call{
		Caller: policy.Caller{Profile: "support", Subject: "ada"}, Server: "crm", Tool: tool,
		Arguments: []byte(`{"query": "private", "id": 9007199254740993}`),
		Decision: policy.Decision{
			Outcome: policy.Allow, Rule: policy.RuleAllowed, Reason: `"private" is fine`,
			At: policy.Position{File: "tamis.yaml", Line: 7, Column: 3},
		},
	}
}

func before(l *Log, tool string) error {
	_, err := l.Before(call(tool))
	return err
}

func readAll(t *testing.T, cfg config.Audit) (records []Record, damaged int) {
	t.Helper()
	damaged, err := Read(cfg, "", func(r Record) { records = append(records, r) })
	must(t, err)
	return records, damaged
}

func wantTools(t *testing.T, cfg config.Audit, want string, wantDamaged int) {
	t.Helper()
	records, damaged := readAll(t, cfg)
	var tools []string
	for _, r := range records {
		tools = append(tools, r.Tool)
	}
	if got := strings.Join(tools, " "); got != want || damaged != wantDamaged {
		t.Errorf("the log has %q and %d damaged lines, want %q and %d", got, damaged, want, wantDamaged)
	}
}

func TestACallIsTwoRecordsWithoutItsValues(t *testing.T) {
	var out bytes.Buffer
	l, err := Open(config.Audit{Path: "-"}, "", &out)
	must(t, err)
	e, err := l.Before(call("search"))
	must(t, err)
	must(t, l.After(e, Outcome{Status: ToolError, ResultBytes: 42}))

	got := regexp.MustCompile(`"time":"[-0-9]+T[:.0-9]+Z"`).ReplaceAllString(out.String(), `"time":T`)
	got = regexp.MustCompile(`"duration_ms":[.0-9]+`).ReplaceAllString(got, `"duration_ms":D`)
	common := `{"version":1,"time":T,"call":"` + e.call + `","profile":"support","subject":"ada","server_label":"crm","tool":"search",`
	want := common + `"decision":"allow","rule":"allowed_tools","rule_at":"tamis.yaml:7","arguments_sha256":"` + rawjson.Digest(call("").Arguments) + "\"}\n" +
		common + `"outcome":"tool_error","duration_ms":D,"result_bytes":42}` + "\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestValuesAreRecordedOnRequest(t *testing.T) {
	cfg := inTempDir(t)
	cfg.Arguments = true
	l := open(t, cfg)
	huge := `{"a":"` + strings.Repeat("é", maxArgumentBytes) + `"}`
	for i, c := range []struct{ arguments, value, text string }{
		{"{\n\"id\": 9007199254740993}", `{"id":9007199254740993}`, ""},
		{`{"id":`, "", `{"id":`},
		{`{"id":1,"id":2}`, "", `{"id":1,"id":2}`},
		{"", "", ""},
		{huge, "", huge[:maxArgumentBytes] + "…"},
	} {
		given := call("search")
		given.Arguments = []byte(c.arguments)
		_, err := l.Before(given)
		must(t, err)
		records, _ := readAll(t, cfg)
		if r := records[i]; string(r.Arguments) != c.value || r.ArgumentsText != c.text || r.Reason != given.Decision.Reason {
			t.Errorf("%.40s is recorded as %.40s, %.40q, %q", c.arguments, r.Arguments, r.ArgumentsText, r.Reason)
		}
	}
}

func FuzzAnyCallIsOneBoundedLine(f *testing.F) {
	f.Add("a\n{\"decision\":\"allow\"}\x1b[2J\xff", []byte("\"\\ud83d\""))
	f.Add(strings.Repeat("\x00", 1<<20), bytes.Repeat([]byte{0}, 1<<20))
	f.Add("deep", []byte(strings.Repeat("[", 10_000)+strings.Repeat("]", 10_000)))
	f.Fuzz(func(t *testing.T, name string, arguments []byte) {
		var out bytes.Buffer
		l, _ := Open(config.Audit{Path: "-", Arguments: true}, "", &out)
		_, err := l.Before(Call{Server: name, Tool: name, Approval: name, Arguments: arguments, Decision: policy.Decision{Reason: name}})
		must(t, err)
		if line := out.Bytes(); !json.Valid(line) || bytes.IndexByte(line, '\n') != len(line)-1 || len(line) >= maxLineBytes {
			t.Errorf("wrote %.200q", line)
		}
	})
}

func TestWithNoPlaceForItThereIsNoLog(t *testing.T) {
	disabled := inTempDir(t)
	disabled.Disabled = true
	for _, cfg := range []config.Audit{{}, disabled} {
		l := open(t, cfg)
		l.Subscribe(func(Record) { t.Error("a record was made") })
		must(t, errors.Join(before(l, "a"), l.After(Entry{}, Outcome{})))
	}
	if _, err := Read(disabled, "", nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Read: %v", err)
	}
}

func TestAPathThatCannotBeResolvedDoesNotFallBack(t *testing.T) {
	cfg := config.Audit{PathErr: errors.New("LOGS is not set")}
	_, openErr := Open(cfg, t.TempDir(), nil)
	_, readErr := Read(cfg, t.TempDir(), nil)
	if !errors.Is(openErr, cfg.PathErr) || !errors.Is(readErr, cfg.PathErr) {
		t.Errorf("Open: %v; Read: %v", openErr, readErr)
	}
}

func TestSubscribersSeeWhatWasWritten(t *testing.T) {
	l := open(t, inTempDir(t))
	var seen string
	stop := l.Subscribe(func(r Record) { seen += "first:" + r.Tool + " " })
	l.Subscribe(func(r Record) { seen += "second:" + r.Tool + " " })
	must(t, before(l, "a"))
	stop()
	must(t, before(l, "b"))
	must(t, l.Close())
	if err := before(l, "c"); !errors.Is(err, os.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
	if seen != "first:a second:a second:b " {
		t.Errorf("saw %q", seen)
	}
}

// fillingDisk takes room bytes and then fails.
type fillingDisk struct {
	bytes.Buffer
	room int
}

func (d *fillingDisk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.room)])
	if d.room -= n; n < len(p) {
		return n, errors.New("no space left")
	}
	return n, nil
}

func TestAShortWriteIsAnErrorAndSpoilsNoOtherRecord(t *testing.T) {
	disk := &fillingDisk{room: 20}
	l, _ := Open(config.Audit{Path: "/dev/stdout"}, "", disk)
	if before(l, "a") == nil || before(l, "b") == nil {
		t.Error("a record that was not written is no error")
	}
	disk.room = 1 << 20
	must(t, before(l, "c"))
	cfg := inTempDir(t)
	must(t, os.WriteFile(cfg.Path, disk.Bytes(), 0o600))
	wantTools(t, cfg, "c", 1)
}

func BenchmarkCall(b *testing.B) {
	for _, clients := range []int{1, 32} {
		b.Run(fmt.Sprintf("clients=%d", clients), func(b *testing.B) {
			l, c := open(b, inTempDir(b)), call("search_contacts")
			var wg sync.WaitGroup
			for range clients {
				wg.Go(func() {
					for range b.N / clients {
						e, err := l.Before(c)
						if err = errors.Join(err, l.After(e, Outcome{OK, 100})); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
		})
	}
}
