package netguard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func mustParse(t *testing.T, raw string) *url.URL {
	t.Helper()
	u, err := url.Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestParseURLNormalises(t *testing.T) {
	for raw, want := range map[string]string{
		" HTTPS://CRM.Example.:443/mcp#top\n":       "https://crm.example/mcp",
		"http://crm.example:080":                    "http://crm.example",
		"http://crm.example:443/":                   "http://crm.example:443/",
		"http://crm.example/a/%2e%2E/./%6dcp":       "http://crm.example/mcp",
		"http://crm.example/a%2fb//c?k=%41%2f+é %z": "http://crm.example/a%2Fb//c?k=A%2F+%C3%A9%20%25z",
		"http://u:p@Bücher.example/":                "http://u:p@xn--bcher-kva.example/",
		"http://my_server:3001/mcp/":                "http://my_server:3001/mcp/",
		"http://[0:0:0:0:0:0:0:1]:80/":              "http://[::1]/",
		"http://[::ffff:127.0.0.1]:1/":              "http://127.0.0.1:1/",
		"http://１２７。０。０。１/":                         "http://127.0.0.1/",
	} {
		if u, err := ParseURL(raw); err != nil || u.String() != want {
			t.Errorf("ParseURL(%q) = %v, %v; want %s", raw, u, err, want)
		}
	}
}

func TestParseURLRefusesWithoutQuoting(t *testing.T) {
	for _, prefix := range []string{
		"", "ftp://crm.example", "http:", "http://", "http://:80", "http://.", "http://a b", "http://a:0", "http://a:65536",
		"http://a:x", "http://127.1", "http://0x7f.0.0.1", "http://2130706433", "http://0177.0.0.1", "http://a/%zz",
	} {
		if u, err := ParseURL(prefix + "/?key=CANARY"); err == nil || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("ParseURL(%q) = %v, %v", prefix, u, err)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("HTTP://u:p@Bücher.example.:80/a/../%6d%2f?%41%#x")
	f.Add("https://[fe80::1%25eth0]:1//a")
	f.Add("http://\xbc")
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := ParseURL(raw)
		if err != nil {
			return
		}
		if again, err := ParseURL(u.String()); err != nil || again.String() != u.String() || !SameEndpoint(u, again) {
			t.Errorf("%q gave %q, and then %v, %v", raw, u, again, err)
		}
	})
}

func TestSameEndpoint(t *testing.T) {
	base := mustParse(t, "https://crm.example/mcp?k=1")
	for raw, want := range map[string]bool{
		"https://CRM.example.:443/x/../mcp/?k=%31": true,
		"http://crm.example/mcp?k=1":               false,
		"https://crm.example:444/mcp?k=1":          false,
		"https://crm.example/MCP?k=1":              false,
		"https://crm.example/mcp":                  false,
		"https://u@crm.example/mcp?k=1":            false,
	} {
		if SameEndpoint(base, mustParse(t, raw)) != want {
			t.Errorf("SameEndpoint with %s is not %v", raw, want)
		}
	}
	if got := Origin(mustParse(t, "HTTPS://u:p@CRM.example.:443/mcp?k=1")); got != "https://crm.example" {
		t.Errorf("Origin = %s", got)
	}
}

// The guard is given values alone; nothing is dialled.
func TestOnlyPublicAddressesPass(t *testing.T) {
	for host, public := range map[string]bool{
		"8.8.8.8": true, "[2606:4700::1]": true, "[64:ff9b::808:808]": true, "[::ffff:8.8.8.8]": true,
		"127.0.0.1": false, "0.0.0.0": false, "10.1.2.3": false, "172.16.0.1": false, "192.168.1.1": false,
		"169.254.0.1": false, "100.64.0.1": false, "224.0.0.1": false, "[::]": false, "[::1]": false, "[fd00::1]": false,
		"[fe80::1]": false, "[::ffff:10.0.0.1]": false, "[64:ff9b::a00:1]": false, "[2002:a00:1::]": false,
	} {
		for _, err := range []error{CheckHost(mustParse(t, "http://"+host+":8443")), checkDial("tcp", host+":8443", nil)} {
			if errors.Is(err, ErrPrivate) == public {
				t.Errorf("%s: got %v", host, err)
			}
		}
	}
	for host, public := range map[string]bool{"crm.example": true, "LOCALHOST.": false, "app.localhost": false, "127.1": false} {
		if err := CheckHost(mustParse(t, "http://"+host)); errors.Is(err, ErrPrivate) == public {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestGuardedClientRefusesTheTestsOwnServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") }))
	defer server.Close()
	client := NewClient(true)
	if _, err := post(client, server.URL); !errors.Is(Redact(err), ErrPrivate) {
		t.Errorf("got %v, want ErrPrivate", err)
	}
	if client.Transport.(*http.Transport).Proxy != nil {
		t.Error("a guarded client would use a proxy")
	}
}

func post(client *http.Client, target string) (string, error) {
	resp, err := client.Post(target, "text/plain", strings.NewReader("body"))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestRedirects(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	defer other.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.Referer()); io.Copy(w, r.Body) })
	routes.Handle("/near", http.RedirectHandler("/echo", http.StatusTemporaryRedirect))
	routes.Handle("/away", http.RedirectHandler(other.URL+"/CANARY", http.StatusTemporaryRedirect))
	routes.Handle("/get", http.RedirectHandler("/echo", http.StatusFound))
	routes.Handle("/loop", http.RedirectHandler("/loop", http.StatusTemporaryRedirect))
	routes.Handle("/broken", http.RedirectHandler("/CANARY%zz", http.StatusTemporaryRedirect))
	server := httptest.NewServer(routes)
	defer server.Close()

	client := NewClient(false)
	if body, err := post(client, server.URL+"/near?key=CANARY"); err != nil || body != "body" {
		t.Errorf("within the origin: %q, %v", body, err)
	}
	for _, path := range []string{"/away", "/get", "/loop", "/broken"} {
		_, err := post(client, server.URL+path+"?key=CANARY")
		if err = Redact(err); !errors.Is(err, ErrRedirect) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestRedactKeepsContextAndCause(t *testing.T) {
	err := Redact(fmt.Errorf("asking: %w", &url.Error{Op: "Post", URL: "http://crm.example/?key=CANARY", Err: context.Canceled}))
	if err.Error() != "asking: context canceled" || !errors.Is(err, context.Canceled) || Redact(nil) != nil {
		t.Errorf("got %v", err)
	}
}
