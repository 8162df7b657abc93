package conceal_test

import (
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
)

func TestURLStaysOnlyIfPlain(t *testing.T) {
	for url, want := range map[string]string{
		"https://crm.test/mcp":                  "",
		"https://crm.test:8443/api/v1/sse/":     "",
		"https://${HOST}/s/${KEY}/mcp?k=${KEY}": "",
		"${URL:-https://crm.test/mcp}":          "",
		"${URL:-https://crm.test/hush}":         "${URL}",
		"https://crm.test/hush/mcp":             "${CRM_URL}",
		"https://crm.test/hush${KEY}":           "${CRM_URL}",
		"https://crm.test/mcp?key=hush":         "${CRM_URL}",
		"https://crm.test?hush":                 "${CRM_URL}",
		"https://crm.test/mcp#hush":             "${CRM_URL}",
		"https://me:hush@crm.test/mcp":          "${CRM_URL}",
		"${BASE}/hush":                          "${CRM_URL}",
	} {
		if want == "" {
			want = url
		}
		if got := conceal.New(nil).URL("crm", url); got != want {
			t.Errorf("%s became %s, want %s", url, got, want)
		}
	}
}

func TestArgumentsStayOnlyIfPlainlyHarmless(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem ./docs /srv/notes ~/work": "",
		"uvx mcp-server-git --repository . --port 8080 --read-only":               "",
		"cmd /c npx -y crm-server@1.2.3":                                          "",
		"docker run -i --rm -e TOKEN ghcr.io/acme/crm:v1 stdio":                   "",
		"python -m crm.server --transport=stdio":                                  "",
		"node dist/index.js":                                                      "",
		"npx mcp-remote https://crm.test/mcp --header Authorization:${TOKEN}":     "npx mcp-remote https://crm.test/mcp --header Authorization:$${TOKEN}",

		"npx crm hush":                             "npx crm ${CRM_ARG_2}",
		"npx --prefer-offline crm hush":            "npx --prefer-offline ${CRM_PREFER_OFFLINE} ${CRM_ARG_3}",
		"docker run --name hush acme/crm hush":     "docker run --name ${CRM_NAME} acme/crm ${CRM_ARG_5}",
		"crm hush":                                 "crm ${CRM_ARG_1}",
		"npx --api-key hush crm":                   "npx --api-key ${CRM_API_KEY} crm",
		"crm --token=hush --password run":          "crm --token=${CRM_TOKEN} --password ${CRM_PASSWORD}",
		"crm --secret /hush --pin 1":               "crm --secret ${CRM_SECRET} --pin ${CRM_PIN}",
		"crm -phush -k hush":                       "crm ${CRM_ARG_1} -k ${CRM_ARG_3}",
		"crm /kX92bQ7zLp0sTu4v":                    "crm ${CRM_ARG_1}",
		"npx pg postgresql://me:hush@db/crm":       "npx pg ${CRM_ARG_2}",
		"npx https://me:hush@git.test/crm":         "npx ${CRM_ARG_1}",
		"docker run -e KEY=hush -e OTHER=hush crm": "docker run -e KEY=${CRM_KEY} -e OTHER=${CRM_OTHER} crm",
		"crm --header X-Key:hush":                  "crm --header X-Key:${CRM_KEY}",
		`crm --config {"key":"hush"}`:              "crm --config ${CRM_CONFIG}",
	} {
		words := strings.Fields(line)
		s := &config.Server{Label: "crm", Command: config.Literal(words[0]), Env: map[string]config.Value{"TOKEN": config.Literal("hush")}}
		for _, word := range words[1:] {
			s.Args = append(s.Args, config.Literal(word))
		}
		if want == "" {
			want = line
		}
		if got := words[0] + " " + strings.Join(conceal.New(nil).Args(s), " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestEachSecretGetsItsOwnVariable(t *testing.T) {
	c := conceal.New([]*config.Server{{Authorization: config.Variable("CRM_TOKEN", "")}})
	got := []string{c.Authorization("crm", "a"), c.Authorization("CRM", "Basic b"), c.Env("xai", "API_KEY", "c"), c.Env("1é", "k", "d"), c.Env("日本", "K", "e")}
	const want = "${CRM_TOKEN_2}|Basic ${CRM_TOKEN_3}|${XAI_API_KEY_2}|${MCP_1E_K}|${MCP_K}"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func FuzzRandomLookingTextIsConcealed(f *testing.F) {
	f.Add("--key=", "")
	f.Add("./", ".js")
	f.Add("${A:-", "}")
	f.Add("-", "=x")
	f.Add("0", "/..")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "kX92bQ7zLp0sTu4v"
		if strings.Contains(before, "//") || strings.Contains(before, "@sha256:") || strings.Contains(before, "${") && !strings.HasSuffix(before, ":-") {
			t.Skip("a host, a digest or a variable's name is no secret")
		}
		c, word := conceal.New(nil), before+secret+after
		s := &config.Server{Command: config.Literal("npx"), Args: []config.Value{config.Literal(word), config.Literal(word)}}
		for _, got := range append(c.Args(s), c.URL("a", word), c.Header("a", "Authorization", word), c.Env("a", "B", word)) {
			if strings.Contains(got, secret) {
				t.Errorf("%q became %q", word, got)
			}
		}
	})
}
