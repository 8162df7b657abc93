//go:build unix

package manual_test

import "regexp"

// rule says why what it matches is not run here.
type rule struct{ pattern, reason string }

// commandRules are matched against each command.
var commandRules = []rule{
	{`^(go install|go mod|tar) `, "interop/install/run installs in these ways, outside the checkout"},
	{`^(sudo|docker) `, "it changes the machine, or needs a container engine or systemd"},
	{`^goreleaser `, "it compiles for six platforms"},
	{`^(make |interop/)`, "it is a step of CI itself, or a measurement that takes minutes"},
	{`^(\w+=\S+ )*go test `, "it runs this test again, or measures on data or a database of the reader's own"},
	{`^go run \./bench `, "it serves a benchmark on a fixed port, and the tests of bench start the same servers"},
}

// blockRules are matched against "PAGE LANGUAGE", a newline and the block's text.
var blockRules = []rule{
	{`^docs/architecture.md text\n`, "it is a diagram"},
	{`^docs/eval.md \w+\n(?s:.*)interop/realmodel`, "it needs a real model, and catalogues that are not in the repository"},
	{`^docs/install.md dockerfile\n`, "it needs a container engine"},
	{`^docs/oauth.md console\n\$ tamis login`, "interop/oauth compares it with a sign-in at a real identity provider"},
	{`^examples/README.md text\n`, "interop/tests/test_examples.py compares it with each program's output"},
}

// beyondGo matches the commands that run only with -interop.
var beyondGo = regexp.MustCompile(`^(curl|jq|sqlite3|python) |-- npx `)

// excuse returns the reason of the first rule that matches, or "".
func excuse(rules []rule, text string) string {
	for _, r := range rules {
		if regexp.MustCompile(r.pattern).MatchString(text) {
			return r.reason
		}
	}
	return ""
}
