package config

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// cosmetic are the clients' settings that neither restrict nor authenticate.
// Those that skip a client's own confirmation only loosen what Tamis never asks.
const cosmetic = "alwaysAllow autoApprove trust description name icon gallery version dev required sandbox " +
	"startup_timeout_sec startup_timeout_ms supports_parallel_tool_calls disabled_reason"

// entry reads one server of a client's file.
type entry struct {
	*client
	node   *syntax.Node
	server *Server
}

func (c *client) entry(n *syntax.Node) {
	comment := n.Kind == syntax.String && strings.ContainsAny(n.Key[:1], "_/#$")
	if comment || c.switchedOff(n.Key) || n.Get("disabled").IsTrue() || isFalse(n.Get("enabled")) || isFalse(n.Get("isActive")) {
		return
	}
	s := &Server{Scope: policy.Scope{Allowed: policy.All()}}
	e := &entry{client: c, node: inEffect(n), server: s}
	unresolved := len(c.config.unresolved)
	c.respell = e.respellVariables
	defer func() { c.respell = nil }()

	remote := slices.Concat(e.remoteKeys(), slices.DeleteFunc(c.remoteKeys(s), func(k key) bool { return k.is("transport") }))
	keys := slices.Concat(remote, e.launchKeys(), e.restrictionKeys(), c.serverKeys(s))
	for _, other := range c.settings(e.node, keys) {
		e.unknown(other, keys)
	}
	e.splitCommand()
	e.codexApprovals()
	e.excludeEverywhere()
	// The operator's own names stay strict, so that a slip in one opens nothing.
	s.Scope.Lenient = n.Get("denied_tools") == nil
	c.addServer(e.node, s, remote)

	switch {
	case c.startsItself(s):
		c.config.Servers = c.config.Servers[:len(c.config.Servers)-1]
		delete(c.labels, s.Label)
		c.config.unresolved = c.config.unresolved[:unresolved]
	case s.Refusal != nil && s.URL.IsSet():
		s.URL = Value{written: s.URL.written, err: s.Refusal}
	case s.Refusal != nil:
		s.Command = Value{written: s.Command.written, err: s.Refusal}
	}
}

func isFalse(n *syntax.Node) bool { return n != nil && n.Kind == syntax.Bool && !n.IsTrue() }

// inEffect leaves out of an entry what has no effect in the client either.
func inEffect(entry *syntax.Node) *syntax.Node {
	entry = entry.Keep(func(n *syntax.Node) bool {
		blank := key{names: "url command args env cwd envFile headers http_headers type"}
		return !blank.is(n.Key) || !n.IsEmpty()
	})
	command, httpURL := entry.Get("command"), entry.Get("httpUrl")
	return entry.Keep(func(n *syntax.Node) bool {
		if n.Key == "url" {
			return httpURL == nil
		}
		return command != nil || !key{names: "env cwd envFile"}.is(n.Key)
	})
}

// refuse keeps the server from being used.
func (e *entry) refuse(at policy.Position, what, fix string) {
	err := errorAt(at, "server %q is not used, because Tamis cannot honour %s; %s", e.node.Key, what, fix)
	e.server.Refusal = errors.Join(e.server.Refusal, err)
}

// refused is a setting that may only be absent, false, or one of the harmless values.
func (e *entry) refused(fix string, harmless ...string) form {
	return form{read: func(n *syntax.Node) {
		if !n.IsEmpty() && !isFalse(n) && !slices.Contains(harmless, n.Text) {
			e.refuse(n.KeyAt, n.Name(), fix)
		}
	}}
}

// unknown ignores a key unless it may have been meant to restrict or authenticate.
func (e *entry) unknown(n *syntax.Node, keys []key) {
	if (key{names: cosmetic}).is(n.Key) || e.nearMiss(n, spellings(keys)...) {
		return
	}
	name := strings.ToLower(n.Key)
	telling := strings.Fields("allow deny denied block whitelist blacklist include exclude enable disable filter restrict " +
		"permission approv confirm readonly sandbox tools auth token apikey api_key secret credential header")
	if slices.ContainsFunc(telling, func(part string) bool { return strings.Contains(name, part) }) {
		e.refused("remove it, or say the same with a key of tamis.yaml").read(n)
	}
}

func (e *entry) remoteKeys() []key {
	const useHeader = "give the token in a header, from a variable"
	return []key{
		{names: "url httpUrl serverUrl server_url", form: form{read: e.url}},
		{names: "headers extra_headers http_headers", form: e.headers(&e.server.Headers)},
		{names: "env_http_headers", form: e.mapOf(e.scalar(func(n *syntax.Node) {
			e.addHeader(&e.server.Headers, n, e.fromVariable(n, ":-")) // Codex leaves it out if unset
		}))},
		{names: "bearer_token_env_var", form: e.scalar(func(n *syntax.Node) { e.server.Authorization = e.fromVariable(n, "") })},
		{names: "oauth auth", form: form{read: e.oauth}},
		{names: "scopes", form: form{read: func(n *syntax.Node) { e.scopes().read(n) }}},
		{names: "headersHelper http_headers_helper bearer_token oauth_resource", form: e.refused(useHeader)},
		{names: "authProviderType", form: e.refused(useHeader, "dynamic_discovery")},
	}
}

func (e *entry) url(n *syntax.Node) {
	if scheme, _, _ := strings.Cut(n.Text, "://"); slices.Contains([]string{"unix", "pipe", "ws", "wss"}, scheme) {
		e.refuse(n.At, "a "+scheme+":// URL", "reach it over HTTP or stdio")
		e.server.URL = Literal(n.Text)
		return
	}
	e.value(&e.server.URL, httpURL).read(n)
}

// fromVariable returns the value of the variable that n names.
func (e *entry) fromVariable(n *syntax.Node, fallback string) (v Value) {
	if !variable().MatchString("${" + n.Text + "}") {
		e.fail(n.At, "%s takes the name of an environment variable, not its value", n.Name())
		return v
	}
	respell := e.respell
	defer func() { e.respell = respell }()
	e.respell = nil
	e.value(&v, headerValue).read(implied(n.Key, n.Text+fallback, n.At))
	return v
}

func (e *entry) oauth(n *syntax.Node) {
	if n.Kind == syntax.Null || isFalse(n) || isFalse(n.Get("enabled")) {
		return
	}
	o := cmp.Or(e.server.OAuth, new(OAuth))
	e.server.OAuth = o
	if n.IsTrue() || n.Text == "oauth" {
		return
	}
	const fix = "Tamis finds the endpoints by discovery; remove it, then run tamis login"
	if n.Kind != syntax.Map {
		e.refuse(n.KeyAt, n.Name(), fix)
		return
	}
	for _, other := range e.settings(n, append([]key{
		{names: "client_id clientId CLIENT_ID", form: e.value(&o.ClientID, notEmpty)},
		{names: "client_secret clientSecret CLIENT_SECRET", form: e.value(&o.ClientSecret, asIs)},
		{names: "redirect_port callbackPort callback_port", form: e.integer(&o.RedirectPort, maxPort)},
		{names: "scopes", form: e.scopes()},
		{names: "enabled", form: ignored()},
	}, e.oauthKeys(o)...)) {
		e.refused(fix).read(other)
	}
}

func (e *entry) scopes() form {
	o := cmp.Or(e.server.OAuth, new(OAuth))
	e.server.OAuth = o
	return either(e.words(&o.Scopes), syntax.String, e.scalar(func(n *syntax.Node) { o.Scopes = strings.Fields(n.Text) }))
}

func (e *entry) launchKeys() []key {
	s := e.server
	return []key{
		{names: "type", form: e.scalar(e.transport)},
		{names: "transport transportType", form: e.scalar(e.transport)},
		{names: "env", form: e.mapOf(either(e.envVariable(s), syntax.Null, ignored()))},
		{names: "env_vars", form: e.listOf(form{read: e.forwardVariable})},
		{names: "envFile", form: fresh(func(v *Value) form { return e.value(v, e.workspacePath) }, e.envFile)},
		{names: "timeout", form: either(e.duration(&s.Timeout), syntax.Number, e.timeout(time.Millisecond))},
		{names: "tool_timeout_sec", form: e.timeout(time.Second)},
		{names: "sandboxEnabled", form: e.refused("start it in a sandbox by its command, and remove this key")},
		{names: "experimental_environment environment_id", form: e.refused("it would run on this machine; remove this key to accept that", "local")},
		{names: "disabled", form: e.flag(func(bool) {})},
		{names: "enabled isActive", form: e.flag(func(bool) {})},
	}
}

// transport leaves http open, since clients fall back from it to SSE.
func (e *entry) transport(n *syntax.Node) {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(n.Text)) {
	case "sse":
		if e.node.Get("httpUrl") == nil {
			e.server.Transport = "sse"
		}
	case "stdio", "local", "http", "streamablehttp", "remote", "url", "mcp":
	default:
		e.refuse(n.At, "this "+n.Key, "it takes stdio, http or sse")
	}
}

// timeout ignores less than a second, which is some other client's count of seconds.
func (e *entry) timeout(unit time.Duration) form {
	return form{read: func(n *syntax.Node) {
		count, _ := strconv.ParseFloat(n.Text, 64)
		timeout := time.Duration(min(count*float64(unit), 1<<62))
		if e.expect(n, n.Kind == syntax.Number, "a number") && timeout > 0 && (timeout >= time.Second || unit == time.Second) {
			e.server.Timeout = timeout
		}
	}}
}

// forwardVariable passes on one of Tamis's own variables, if it is set.
func (e *entry) forwardVariable(n *syntax.Node) {
	if source := n.Get("source"); source != nil && source.Text != "local" {
		e.refuse(source.At, "a variable from another machine", "set it in env")
	}
	e.scalar(func(n *syntax.Node) {
		if value, isSet := e.getenv(n.Text); isSet && e.node.Get("env").Get(n.Text) == nil {
			put(&e.server.Env, n.Text, Value{written: "${" + n.Text + "}", expanded: value})
		}
	}).read(cmp.Or(n.Get("name"), n))
}

// envFile adds the variables of a .env file that env does not set.
func (e *entry) envFile(n *syntax.Node, path *Value) {
	if path.err != nil {
		e.server.Refusal = errors.Join(e.server.Refusal, path.err)
		return
	}
	data, err := readFile(path.expanded)
	if err != nil {
		e.refuse(n.At, "envFile ("+err.Error()+")", "create the file, or remove the key")
		return
	}
	variables, err := godotenv.Parse(bytes.NewReader(text.Decode(data)))
	if err != nil { // it quotes the file
		e.refuse(n.At, "envFile", "write one NAME=value on each line, and close every quote")
		return
	}
	for name, value := range variables {
		if name != "" && e.node.Get("env").Get(name) == nil {
			put(&e.server.Env, name, Literal(value))
		}
	}
}

// splitCommand takes "npx -y server" for a command line, as Cursor does.
func (e *entry) splitCommand() {
	s := e.server
	words := strings.Fields(s.Command.expanded)
	if len(words) < 2 || s.Command.expanded != s.Command.written || strings.ContainsAny(words[0], `/\`) ||
		strings.ContainsAny(s.Command.written, `"'`) {
		return
	}
	s.Command = Literal(words[0])
	for i, word := range words[1:] {
		s.Args = slices.Insert(s.Args, i, Literal(word))
	}
}
