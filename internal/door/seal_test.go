package door

import (
	"encoding/base64"
	"testing"
)

func FuzzOpenSeal(f *testing.F) {
	f.Add(`{"origin":{},"raw":{"type":"reasoning","encrypted_content":"x"}}`)
	f.Add(`{"origin":{},"opaque":true,"raw":{"type":"web_search_call"}}`)
	f.Add(`{"origin":{},"call":"c1","raw":{"signature":"x"}}`)
	f.Fuzz(func(t *testing.T, contents string) {
		item, err := OpenSeal(sealPrefix + base64.RawURLEncoding.EncodeToString([]byte(contents)))
		if err != nil || item.Raw == nil {
			return
		}
		word := string(AppendSeal(nil, &item))
		if again, err := OpenSeal(word); err != nil || string(AppendSeal(nil, &again)) != word {
			t.Fatalf("sealed again, it is another item: %+v, %v", again, err)
		}
	})
}
