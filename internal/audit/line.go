package audit

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// appendLine appends what json.Marshal would, and a line feed. Every call writes
// two records, and by reflection they cost more than checking its arguments.
func (r *Record) appendLine(b []byte) []byte {
	text := func(name, value string) { b = rawjson.AppendQuote(append(b, name...), value) }
	optional := func(name, value string) {
		if value != "" {
			text(name, value)
		}
	}
	b = strconv.AppendInt(append(b, `{"version":`...), int64(r.Version), 10)
	b = r.Time.AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano)
	text(`","call":`, r.Call)
	text(`,"profile":`, r.Profile)
	optional(`,"subject":`, r.Subject)
	text(`,"server_label":`, r.Server)
	text(`,"tool":`, r.Tool)
	optional(`,"decision":`, r.Decision)
	optional(`,"rule":`, string(r.Rule))
	optional(`,"rule_at":`, r.RuleAt)
	optional(`,"approval":`, r.Approval)
	optional(`,"arguments_sha256":`, r.Digest)
	if r.Arguments != nil {
		b, _ = jsontext.AppendFormat(append(b, `,"arguments":`...), r.Arguments) // setValues has checked them
	}
	optional(`,"arguments_text":`, r.ArgumentsText)
	optional(`,"reason":`, r.Reason)
	optional(`,"outcome":`, string(r.Outcome))
	if r.DurationMS != 0 {
		b = strconv.AppendFloat(append(b, `,"duration_ms":`...), r.DurationMS, 'f', -1, 64)
	}
	if r.ResultBytes != 0 {
		b = strconv.AppendInt(append(b, `,"result_bytes":`...), int64(r.ResultBytes), 10)
	}
	return append(b, "}\n"...)
}
