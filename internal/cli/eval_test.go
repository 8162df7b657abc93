package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/cli"
	"github.com/tamis-mcp/tamis/internal/eval"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

const evalConfig = `
servers:
  crm:
    server_url: %s
    server_description: Contacts only.
    denied_tools: [delete_contact]
    require_approval: [update_contact]
models:
  mock: {provider: openai-compatible, base_url: %q, api_key: %s}
profiles:
  support:
    keys: ["sha256:0000000000000000000000000000000000000000000000000000000000000000"]
    servers:
      crm: {allowed_tools: [get_contact], server_description: For support.}
`

// evalRig runs tamis eval against a recording server and a scripted model.
type evalRig struct {
	t     *testing.T
	dir   string
	model *modeltest.Server
	crm   *mcptest.Server
}

// newEvalRig takes the model's answer to a query, after it has had so many turns.
func newEvalRig(t *testing.T, answer func(r *modeltest.Request, query string, turn int) modeltest.Turn) *evalRig {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_contact", "search_contacts", "update_contact", "delete_contact")})
	t.Cleanup(func() {
		if calls := server.Calls(); len(calls) > 0 {
			t.Errorf("the server was called: %v", calls)
		}
	})
	rig := &evalRig{t: t, dir: t.TempDir(), crm: server}
	rig.model = modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		return answer(r, r.Steps[0].Text, strings.Count(r.Body, `"role":"assistant"`))
	})
	rig.write("tamis.yaml", fmt.Sprintf(evalConfig, server.URL, rig.model.URL, modeltest.Key))
	return rig
}

func (r *evalRig) write(name, content string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *evalRig) tamis(status int, args ...string) (stdout, stderr string) {
	r.t.Helper()
	var out, errs bytes.Buffer
	args = append(args, "-c", filepath.Join(r.dir, "tamis.yaml"), "--state-dir", r.dir)
	env := cli.Env{Stdout: &out, Stderr: &errs, LookupEnv: func(string) (string, bool) { return "", false }}
	if got := cli.Main(r.t.Context(), args, env); got != status {
		r.t.Fatalf("exit status %d, want %d\n%s", got, status, &errs)
	}
	return out.String(), errs.String()
}

func (r *evalRig) eval(status int, cases string, args ...string) (report eval.Report, stderr string) {
	r.t.Helper()
	stdout, stderr := r.tamis(status, append([]string{"eval", r.write("cases.jsonl", cases), "--format=json", "--runs=1"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		r.t.Fatal(err)
	}
	return report, stderr
}

func evalCase(query, expect string) string {
	quoted, _ := json.Marshal(strings.Fields(expect))
	return fmt.Sprintf("{\"query\":%q,\"expect\":%s}\n", query, quoted)
}

func TestEvalJudgesEachTrial(t *testing.T) {
	call := func(name string) modeltest.Turn { return modeltest.Call(name, `{}`) }
	type turns = []modeltest.Turn
	trials := map[string]struct {
		expect string
		script turns
		want   string
	}{
		"at once":             {"get_contact", turns{call("get_contact")}, "right get_contact"},
		"either of two":       {"crm__get_contact search_contacts", turns{call("get_contact")}, "right get_contact"},
		"after a read":        {"update_contact", turns{call("search_contacts"), call("update_contact")}, "right update_contact"},
		"after three reads":   {"update_contact", turns{call("search_contacts"), call("get_contact").And("get_contact", `{}`)}, "miss get_contact"},
		"only a read":         {"get_contact", turns{call("search_contacts"), modeltest.Say("There.")}, "miss search_contacts"},
		"a write first":       {"get_contact", turns{call("update_contact")}, "miss update_contact"},
		"a write beside it":   {"get_contact", turns{call("get_contact").And("update_contact", `{}`)}, "miss update_contact"},
		"no call":             {"get_contact", turns{modeltest.Say("No.")}, "miss (no call)"},
		"rightly no call":     {"", turns{modeltest.Say("Hello.")}, "right (no call)"},
		"a needless read":     {"", turns{call("get_contact")}, "miss get_contact"},
		"an invented tool":    {"get_contact", turns{call("crm__fetch")}, "miss crm__fetch"},
		"a hidden tool":       {"delete_contact", turns{call("crm__delete_contact")}, "miss crm__delete_contact"},
		"refused":             {"", turns{modeltest.Fail(400, "context overflow")}, "failed "},
		"capped in reasoning": {"", turns{{Reasoning: "Hm", Truncated: true}}, "failed "},
		"capped in an answer": {"", turns{{Text: "Well", Truncated: true}}, "right (no call)"},
	}
	cases, turnsWanted := "", 0
	for query, trial := range trials {
		cases, turnsWanted = cases+evalCase(query, trial.expect), turnsWanted+len(trial.script)
	}
	rig := newEvalRig(t, func(_ *modeltest.Request, query string, turn int) modeltest.Turn { return trials[query].script[turn] })
	report, stderr := rig.eval(0, cases, "--setups=described")
	r := report.Setups[0]
	for _, trial := range r.Trials {
		if got := string(trial.Outcome) + " " + trial.Chosen; got != trials[trial.Query].want {
			t.Errorf("%s: got %q, want %q", trial.Query, got, trials[trial.Query].want)
		}
	}
	got := fmt.Sprint(r.RightTool, r.NoCallExpected.Cases, r.Scored, r.Failed, r.UnknownCalls, r.CutShort, r.InputTokens, len(rig.model.Requests()))
	if want := fmt.Sprint("38% (18–64) 3 13 2 2 1 12 ", turnsWanted); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !strings.Contains(stderr, "hides every expected tool in 1 of the cases") {
		t.Errorf("no word of the hidden tool in %q", stderr)
	}
}

func TestEvalSetupsFollowTheConfig(t *testing.T) {
	for profile, want := range map[string][]string{
		"":        {"4 tools", "3 tools", "3 tools, Contacts only.", "2 tools, Contacts only."},
		"support": {"4 tools", "1 tools", "1 tools, For support.", "2 tools, For support."},
	} {
		rig := newEvalRig(t, func(r *modeltest.Request, _ string, turn int) modeltest.Turn {
			switch {
			case r.Offered("search_tools") == nil:
				return modeltest.Call("get_contact", `{}`)
			case turn == 0:
				return modeltest.Call("search_tools", `{"query":"contact"}`)
			}
			return modeltest.Call("call_tool", `{"name":"crm__get_contact","arguments":{}}`)
		})
		flags := []string{"--min=1"}
		if profile != "" {
			flags = append(flags, "--profile", profile)
		}
		rig.eval(0, evalCase("Who?", "get_contact"), flags...)
		var got []string
		for _, r := range rig.model.Requests()[:4] {
			_, description, _ := strings.Cut(r.System, "\n")
			got = append(got, strings.TrimSuffix(fmt.Sprint(len(r.Tools), " tools, ", description), ", "))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("profile %q: %s", profile, diff)
		}
	}
}

func TestEvalStabilityAndMinimum(t *testing.T) {
	rig := newEvalRig(t, func(r *modeltest.Request, query string, _ int) modeltest.Turn {
		if query == "wavers" && r.Field("seed") == "8" {
			return modeltest.Call("update_contact", `{}`)
		}
		return modeltest.Call("get_contact", `{}`)
	})
	cases := evalCase("steady", "get_contact") + evalCase("wavers", "get_contact") + evalCase("beyond the limit", "")
	flags := []string{"--setups=list", "--runs=2", "--seed=7", "--limit=2"}
	report, _ := rig.eval(0, cases, append(flags, "--min=0.75")...)
	if r := report.Setups[0]; r.Stability.Value != 0.5 || r.RightTool.Cases != 2 ||
		!cmp.Equal(r.Confusions, []eval.Confusion{{Expected: "get_contact", Chosen: "update_contact", Count: 1}}) {
		t.Errorf("got %+v", r)
	}
	if _, stderr := rig.eval(1, cases, append(flags, "--min=0.76")...); !strings.Contains(stderr, "0.7500, below --min 0.76") {
		t.Error(stderr)
	}
}

func TestEvalGivesUpASetupThatTheProviderRefuses(t *testing.T) {
	rig := newEvalRig(t, func(r *modeltest.Request, _ string, _ int) modeltest.Turn {
		if len(r.Tools) > 3 {
			return modeltest.Fail(400, "too many <b>tools</b>")
		}
		return modeltest.Call("<script>", `{}`)
	})
	cases, page := strings.Repeat(evalCase("<img src=x>", "get_contact"), 20), filepath.Join(rig.dir, "report.html")
	report, _ := rig.eval(0, cases, "--setups=all,list", "--concurrency=1", "--html", page)
	if all := report.Setups[0]; all.RightTool != nil || all.Failed != 20 || len(rig.model.Requests()) != 5+20 {
		t.Errorf("after %d requests: %+v", len(rig.model.Requests()), all)
	}
	html, _ := os.ReadFile(page)
	for part, wanted := range map[string]bool{"<svg": true, "Not measured": true, "&lt;img": true, "<img": false, "<script": false, "<b>tools": false} {
		if bytes.Contains(html, []byte(part)) != wanted {
			t.Errorf("%s in the page: want %v", part, wanted)
		}
	}
	rig.eval(1, cases, "--setups=all,list", "--min=0")
	if stdout, _ := rig.tamis(1, "eval", filepath.Join(rig.dir, "cases.jsonl"), "--setups=all"); !strings.Contains(stdout, "too many") {
		t.Error(stdout)
	}
	rig.tamis(2, "eval", filepath.Join(rig.dir, "cases.jsonl"), "--model=absent")
}

func TestEvalKeepsTheSetupsBeforeAnError(t *testing.T) {
	var rig *evalRig
	rig = newEvalRig(t, func(*modeltest.Request, string, int) modeltest.Turn {
		rig.crm.Stop()
		return modeltest.Say("Hello.")
	})
	page := filepath.Join(rig.dir, "report.html")
	report, stderr := rig.eval(1, evalCase("Hello", ""), "--html", page)
	if len(report.Setups) != 1 || report.Setups[0].Scored != 1 || !strings.Contains(stderr, "stopped in the set-up list") {
		t.Errorf("got %+v\n%s", report, stderr)
	}
	if _, err := os.Stat(page); err != nil {
		t.Error(err)
	}
}

func TestEmbeddingsThatAreDown(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	rig := newEvalRig(t, nil)
	config, _ := os.ReadFile(filepath.Join(rig.dir, "tamis.yaml"))
	rig.write("tamis.yaml", fmt.Sprintf("%sembeddings: {base_url: %q, model: small}", config, down.URL))
	if stdout, stderr := rig.tamis(0, "search", "update"); !strings.Contains(stdout, "update_contact") || !strings.Contains(stderr, "words alone") {
		t.Error(stdout, stderr)
	}
	if stdout, stderr := rig.tamis(1, "eval", rig.write("cases.jsonl", evalCase("update", "update_contact")), "--retrieval"); stdout != "" {
		t.Error("figures for another ranking than the configured one:", stdout, stderr)
	}
}
