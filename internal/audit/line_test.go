package audit

import (
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// The fields are filled by reflection, so that one which appendLine lacks is noticed.
func FuzzALineIsItsRecordAsMarshalled(f *testing.F) {
	f.Add("", uint32(0))
	f.Add("a \"b\"\n<é>\xff\u2028", uint32(1234))
	f.Fuzz(func(t *testing.T, s string, n uint32) {
		r := Record{Time: time.Unix(int64(n), int64(n)).UTC()}
		for field, value := range reflect.ValueOf(&r).Elem().Fields() {
			switch {
			case value.Kind() == reflect.String && s != "":
				value.SetString(field.Name + s)
			case value.CanInt():
				value.SetInt(int64(n))
			case value.CanFloat():
				value.SetFloat(float64(n) / 1000)
			case value.Kind() == reflect.Slice && s != "":
				value.SetBytes([]byte("{\n\"a\": [1.50, " + string(rawjson.Quote(s)) + "]}"))
			case s != "" && field.Name != "Time":
				t.Fatalf("%s is of a kind that this test does not fill", field.Name)
			}
		}
		want, err := json.Marshal(r, rawjson.Lenient)
		if got := r.appendLine(nil); err != nil || string(got) != string(want)+"\n" {
			t.Errorf("got  %swant %s, %v", got, want, err)
		}
	})
}
