//go:build unix

package manual_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	contact = "Camille Roux"
	ask     = `tamis ask "Who is our contact at Acme?"`
)

// scenes set up what a page tells in prose, and take the blocks that need more
// than their info string. The other blocks are played afterwards, from the top.
var scenes = map[string]func(*reader){
	"README.md": func(r *reader) {
		r.serveWithoutConfig()
		r.python(r.take("OpenAI("), contact)
		r.runBlock("tamis stdio", `"read_text_file"`, `"list_directory"`)
	},
	"docs/audit.md": func(r *reader) {
		r.env = append(r.env, "TAMIS_STATE_DIR="+r.dir+"/.local/state/tamis")
		r.run(ask + " --profile support")
		varying := regexp.MustCompile(`"(time|call|duration_ms|result_bytes)":[^,}]+`)
		r.wants(varying.ReplaceAllString(r.run("cat .local/state/tamis/audit.jsonl"), "$1"), varying.ReplaceAllString(r.take(`"version"`).text, "$1"))
		r.runBlock("jq ", `"support","crm","delete_contact","allowed_tools"]`)
	},
	"docs/checks.md": func(r *reader) {
		r.standIn["{provider: ollama}"] = `{provider: ollama, base_url: "` + r.trap + `"}`
	},
	"docs/cli.md": func(r *reader) {
		arguments := map[string]string{"ask": "Acme", "search": "contact", "eval --retrieval": "cases.jsonl"}
		for _, line := range regexp.MustCompile(`(?m)^(\w.*?) +(\{.*)`).FindAllStringSubmatch(r.take(`"tokens_all"`).text, -1) {
			r.wantsMembers(r.run("tamis "+line[1]+" --format json "+arguments[line[1]]), line[2])
		}
	},
	"docs/client-files.md": func(r *reader) { r.runBlock("tamis tools", "search_contacts") },
	"docs/configuration.md": func(r *reader) {
		output, _ := r.shell("tamis check")
		r.wants(output, r.take("unknown key").text)
	},
	"docs/descriptions.md": func(r *reader) {
		r.run("tamis init crm.json --stdout --deny export_data", r.take("CRM, read-only.").text)
	},
	"docs/drafting.md": drafting,
	"docs/eval.md": func(r *reader) {
		r.write("tamis.yaml", "servers: {crm: {catalog: crm.json, read_only: true}}")
		r.write("cases.jsonl", r.take(`"query"`).text)
		r.runBlock("--html", "2 cases")
	},
	"docs/grpc.md": func(r *reader) {
		r.serveWithoutConfig()
		r.python(r.take("xai_sdk"), contact)
	},
	"docs/library.md": library,
	"docs/mcp.md": func(r *reader) {
		r.standIn[`"..."`] = `"` + r.crm + `/mcp"` // see testdata/npx
		for _, tools := range []string{"11 of 11 tools", "2 of 2 tools"} {
			r.write("mcp.json", `{"mcpServers": {`+r.take("crm-server").text+`}}`)
			r.run("tamis tools -c mcp.json", tools)
		}
		r.runBlock("tools/list", `"search_contacts"`)
	},
	"docs/models.md": func(r *reader) {
		schemas := regexp.MustCompile(`\{.*`).FindAllString(r.take("sent to xAI").text, 2)
		r.write("crm.json", `[{"name": "get_time", "inputSchema": {"type": "object", "properties": {"zone": `+schemas[0]+`}}}]`)
		r.write("tamis.yaml", "servers: {clock: {catalog: crm.json}}")
		r.run("tamis ask When?")
		r.wants(r.model.Last().Tools[0].Schema, schemas[1])
	},
	"docs/oauth.md": func(r *reader) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="contacts:write"`)
			w.WriteHeader(http.StatusForbidden)
		}))
		defer server.Close()
		r.env = append(r.env, "CRM_URL="+server.URL)
		output, _ := r.shell("tamis tools")
		r.wants(output, r.take("HTTP 403").text)
	},
	"docs/operations.md": operations,
	"docs/profiles.md": func(r *reader) {
		r.write("tamis.yaml", r.take("oidc:").text)
		r.run("tamis serve")
	},
	"docs/responses.md": responses,
	"docs/scopes.md": func(r *reader) {
		r.run(ask)
		r.wants(r.model.Last().System, r.take("MCP server").text)
	},
	"docs/search.md": func(r *reader) { r.runBlock("tamis search", "delete_branch") },
	"docs/storage.md": func(r *reader) {
		r.run("tamis serve --state-dir .local/state/tamis")
		r.post(`{"model": "grok-4.7", "input": "Hello"}`)
		r.runBlock(".backup")
		r.run("sqlite3 tamis-backup.db .tables", "tamis_migrations")
	},
	"examples/profiles/README.md": func(r *reader) {
		r.standIn["http://127.0.0.1:3001"] = r.trap
		for _, name := range []string{"examples/profiles/tamis.yaml", "examples/profiles/helpdesk.json"} {
			r.write(name, readFile(r.T, root+"/"+name))
		}
	},
}

func drafting(r *reader) {
	drafts := ""
	for _, command := range r.take("tamis init").commands() { // each is a way to begin
		os.Remove(filepath.Join(r.dir, "tamis.yaml"))
		if r.run(command, "tools allowed") != "" {
			drafts += r.run("cat tamis.yaml")
		}
	}
	r.wants(drafts, r.take("remove its #").text)

	r.run("cat used.yaml >tamis.yaml")
	r.wantsMembers(r.run("tamis suggest --format json"), r.take("CALLS").text)
}

func library(r *reader) {
	r.standIn["tamis.Options{}"] = `tamis.Options{AllowURLs: []string{"` + r.crm + `"}}`
	r.writeAsIs("main.go", r.confine(fmt.Sprintf(readFile(r.T, "testdata/library.go.txt"), r.take("gw.Ask").text, r.take("gw.View").text)))
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", r.dir, filepath.Join(r.dir, "main.go")).CombinedOutput(); err != nil {
		r.Fatalf("%v\n%s", err, output)
	}
	r.run("./main", contact, "3 calls", "Reads companies.", "1 tool", "Lyon")
}

func operations(r *reader) {
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	r.check(err)
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	r.standIn["/etc/tamis/"] = ""
	r.runBlock("--tls-cert", "https://")
	r.wants(r.body(lender.Client().Get(r.gateway+"/readyz")), "ok")
}

func responses(r *reader) {
	r.serveWithoutConfig()
	r.runBlock("curl ", `"type":"mcp_call"`, contact)

	const request = `{"model": "grok-4.7", "tools": [{"type": "mcp", "server_label": "crm", "server_url": "https://crm.example.com/mcp", %s}], %s}`
	asked := r.post(fmt.Sprintf(request, `"require_approval": "always"`, `"input": "Who is at Acme?"`))
	id := func(prefix string) string { return regexp.MustCompile(prefix + `_[\w-]+`).FindString(asked) }
	r.standIn["mcpr_..."] = id("mcpr")
	answer := fmt.Sprintf(`"previous_response_id": %q, "input": [%s]`, id("resp"), r.take("mcp_approval_response").text)
	r.wants(r.post(fmt.Sprintf(request, `"require_approval": "always"`, answer)), contact)

	bare := strings.NewReplacer(" ", "", "\n", "").Replace
	r.wants(bare(r.post(fmt.Sprintf(request, `"allowedTools": ["get_contact"]`, `"input": "Hello"`))), bare(r.take(`"error"`).text))
}

// runBlock takes a block, and wants each of its commands to print each of wanted.
func (r *reader) runBlock(text string, wanted ...string) {
	r.Helper()
	for _, command := range r.take(text).commands() {
		r.run(command, wanted...)
	}
}

// serveWithoutConfig treats the CRM as the public server that it stands for.
func (r *reader) serveWithoutConfig() {
	r.check(os.Remove(filepath.Join(r.dir, "tamis.yaml")))
	r.run("tamis serve --allow-url " + r.crm)
}

func (r *reader) python(b *block, wanted ...string) {
	r.writeAsIs("example.py", r.confine(b.text))
	python, _ := exec.LookPath("python") // a link in the sandbox's PATH would lose its virtual environment
	r.standIn["python example.py"] = python + " example.py"
	r.run("python example.py", wanted...)
}

func (r *reader) post(request string) string {
	return r.body(http.Post(r.gateway+"/v1/responses", "application/json", strings.NewReader(r.confine(request))))
}

func (r *reader) body(res *http.Response, err error) string {
	r.check(err)
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	r.check(err)
	return string(body)
}
