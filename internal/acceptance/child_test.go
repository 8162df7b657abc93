//go:build unix

package acceptance

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
)

// pidServer is a stdio server whose one tool is named for its process.
const pidServer = `while read -r line; do
	id=${line#*'"id":'}; id=${id%%[!0-9]*}
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
	*tools/list*) answer='"result":{"tools":[{"name":"pid'$$'","inputSchema":{"type":"object"}}]}' ;;
	*) answer='"error":{"code":-32601,"message":"unknown"}' ;;
	esac
	[ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id,$answer}
done`

func TestAReloadEndsTheChildrenWhoseEntriesChanged(t *testing.T) {
	const yaml = "servers:\n  same: {command: sh, args: [-c, %[1]q]}\n  changed: {command: sh, args: [-c, %[1]q], env: {TOKEN: %[2]s}}"
	script := strings.ReplaceAll(pidServer, "${", "$${")
	g := gatewaytest.Start(t, yaml, script, "old")
	pid := func(label string) int {
		body := g.Post("/mcp/"+label, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body
		n, err := strconv.Atoi(regexp.MustCompile(`(?s).*"pid(\d+)".*`).ReplaceAllString(body, "$1"))
		if err != nil {
			t.Fatal(body)
		}
		return n
	}
	same, changed := pid("same"), pid("changed")

	if err := g.Reload(gatewaytest.Config(t, yaml, script, "new")); err != nil {
		t.Fatal(err)
	}

	eventually(t, "the old child ends", func() bool { return errors.Is(syscall.Kill(changed, 0), syscall.ESRCH) })
	if pid("same") != same || pid("changed") == changed {
		t.Error("the wrong child was replaced")
	}
}
