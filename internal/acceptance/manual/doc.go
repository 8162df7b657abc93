// Package manual holds only tests, which run the examples of the README and of
// every other page from the page's own text, against mocks on loopback.
//
// A block is played according to its info string:
//
//	LANGUAGE FILE     is saved under that name
//	console           runs its commands, which must print what it shows
//	sh                runs its commands, which must succeed
//	yaml, jsonc, toml must load as a config
//
// Any other block fails its page, unless the page's scene in scenes_test.go takes
// it, or a rule in rules_test.go says why it cannot run here.
//
// With -update, console blocks are rewritten. With -interop, which interop/run
// passes, the examples that need more than Go and a shell run too.
package manual
