package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/policy"
)

const labelSchema = `{"type":"object","required":["owner"],"properties":{
	"owner":{"type":"string"},
	"method":{"type":"string","enum":["create","update","delete"],"default":"delete"},
	"count":{"maximum":1000},
	"name":{"anyOf":[{"type":"string"},{"type":"null"}],"default":null},
	"files":{"type":"array","items":{"$ref":"#/$defs/File"}}},
	"$defs":{"File":{"type":"object","properties":{"path":{"type":"string"},"mode":{"enum":["r","w"]}}}}}`

func grantUnder(t testing.TB, schema, rule string) *policy.Grant {
	t.Helper()
	return policy.Everything(parse(t, `[{"name":"t","inputSchema":`+schema+`}]`)).Narrow(scope(t, "tools: {t: {"+rule+"}}"))
}

func TestDecide(t *testing.T) {
	const (
		none   = "description: A tool"
		fixed  = "arguments: {owner: {value: acme}}"
		method = "arguments: {method: {enum: [create, update]}}"
		count  = "arguments: {count: {maximum: 10}}"
		files  = "arguments: {files: {items: {properties: {path: {pattern: '^docs/'}}}}}"
	)
	caller := policy.Caller{Profile: "support", Claims: map[string]any{"org": map[string]any{"id": "borealis"}}}
	for _, c := range []struct{ rule, arguments, sent, refusal string }{
		{rule: none, arguments: `{"z":7310582946120937473, "owner":"a"}`, sent: `{"z":7310582946120937473, "owner":"a"}`},
		{rule: none, arguments: ``, refusal: "missing property 'owner'"},
		{rule: none, arguments: `{"owner":1}`, refusal: "owner: got number, want string"},
		{rule: none, arguments: `{"owner":"a","owner":"b"}`, refusal: "duplicate"},
		{rule: none, arguments: `{"owner":"a"} {}`, refusal: "after the value"},
		{rule: none, arguments: `["a"]`, refusal: "must be a JSON object"},
		{rule: none, arguments: `{"owner":"a","count":1e999999}`, refusal: "out of range"},
		{rule: none, arguments: `{"a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}`, refusal: "levels deep"},

		{rule: fixed, arguments: `null`, sent: `{"owner":"acme"}`},
		{rule: fixed, arguments: `{"owner":"acme","count":1}`, sent: `{"owner":"acme","count":1}`},
		{rule: fixed, arguments: `{"owner":"rival"}`, refusal: "cannot be set"},
		{rule: fixed, arguments: `{"OWNER":"rival"}`, refusal: "only by case"},
		{rule: "arguments: {owner: {value: {claim: org.id}}}", arguments: `{}`, sent: `{"owner":"borealis"}`},
		{rule: "arguments: {owner: {value: {claim: team}}}", arguments: `{}`, refusal: `claim "team"`},

		{rule: method, arguments: `{"owner":"a","method":"create"}`, sent: `{"owner":"a","method":"create"}`},
		{rule: method, arguments: `{"owner":"a","method":"delete"}`, refusal: "'create', 'update'"},
		{rule: method, arguments: `{"owner":"a"}`, refusal: `"method" is required`},
		{rule: method, arguments: `{"owner":"a","method":"create","Method":"delete"}`, refusal: "only by case"},
		{rule: count, arguments: `{"owner":"a","count":10}`, sent: `{"owner":"a","count":10}`},
		{rule: count, arguments: `{"owner":"a","count":10.000000000000000000001}`, refusal: "maximum"},
		{rule: count, arguments: `{"owner":"a","count":"999"}`, refusal: "want number"},
		{rule: "arguments: {name: {not: {const: root}}}", arguments: `{"owner":"a","name":null}`, refusal: "got null"},
		{rule: "arguments: {name: {description: Any}}", arguments: `{"owner":"a"}`, sent: `{"owner":"a"}`},

		{rule: files, arguments: `{"owner":"a","files":[{"path":"docs/a"}]}`, sent: `{"owner":"a","files":[{"path":"docs/a"}]}`},
		{rule: files, arguments: `{"owner":"a","files":[{"path":"docs/a"},{"path":"/etc"}]}`, refusal: "files.1.path"},
		{rule: files, arguments: `{"owner":"a","files":[{}]}`, refusal: "missing property 'path'"},
		{rule: files, arguments: `{"owner":"a","files":[{"path":"docs/a","PATH":"/etc"}]}`, refusal: "only by case"},
		{rule: files, arguments: `{"owner":"a","files":[{"path":"docs/a"}],"fileſ":[]}`, refusal: "only by case"},

		{rule: `when: 'args.owner == caller.profile'`, arguments: `{"owner":"support"}`, sent: `{"owner":"support"}`},
		{rule: `when: 'args.owner == caller.claims.org.id'`, arguments: `{"owner":"acme"}`, refusal: "does not hold"},
		{rule: `when: 'args.name.size() <= 30'`, arguments: `{"owner":"a"}`, refusal: "cannot be evaluated"},
		{rule: `when: 'args.owner'`, arguments: `{"owner":"true"}`, refusal: "does not hold"},
		{rule: `when: 'args.id == 9007199254740992'`, arguments: `{"owner":"a","id":9007199254740993}`, refusal: "does not hold"},
		{rule: `when: '!has(args.method)'`, arguments: `{"owner":"a","METHOD":"delete"}`, refusal: "only by case"},
	} {
		sent, d := grantUnder(t, labelSchema, c.rule).Lookup("t").Decide(caller, jsontext.Value(c.arguments))
		allowed := d.Outcome == policy.Allow
		if allowed != (c.refusal == "") || allowed && string(sent) != c.sent || !strings.Contains(d.Reason, c.refusal) {
			t.Errorf("%s, given %.80s: %v %.80s (%s)", c.rule, c.arguments, d.Outcome, sent, d.Reason)
		}
	}
}

func TestTheModelSeesTheNarrowedSchema(t *testing.T) {
	g := grantUnder(t, labelSchema, `description: Make a label, arguments: {owner: {value: acme}, method: {enum: [update, rename]},
		count: {maximum: 5000, minimum: 1}, name: {maxLength: 30}, files: {items: {properties: {mode: {const: r}}}}}`)
	const want = `{"name":"t","inputSchema":{"type":"object","required":["method","count","name","files"],"properties":{` +
		`"method":{"type":"string","enum":["update"]},"count":{"maximum":1000,"minimum":1},"name":{"type":"string","maxLength":30},` +
		`"files":{"type":"array","items":{"type":"object","properties":{"path":{"type":"string"},"mode":{"enum":["r"]}},"required":["mode"]}}}},` +
		`"description":"Make a label"}`
	if got := string(g.Lookup("t").Raw); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALimitOnAnArgumentThatIsNotThereClosesTheServer(t *testing.T) {
	for rule, nearest := range map[string]string{
		"arguments: {methd: {enum: [create]}}":                         "method",
		"arguments: {Owner: {value: acme}}":                            "owner",
		"arguments: {files: {items: {properties: {pth: {const: a}}}}}": "path",
	} {
		if g := grantUnder(t, labelSchema, rule); len(g.Tools) > 0 || g.Closed().Nearest != nearest {
			t.Errorf("%s: tools %v, slips %+v", rule, g.Names(), g.Slips)
		}
	}
}

func TestALimitRefusesWhatItCannotEnforce(t *testing.T) {
	for limit, want := range map[string]string{
		`{"maxlength":3}`: `"maxLength"`, `{"items":{"enun":[1]}}`: `"enum"`, `{"format":"e-mail"}`: `"email"`,
		`{"pattern":"("}`: "not valid", `{"maximum":"ten"}`: "not valid",
	} {
		if _, err := policy.NewLimit(jsontext.Value(limit)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", limit, err)
		}
	}
}

func TestAConditionIsTypeCheckedAtLoad(t *testing.T) {
	for _, source := range []string{"argz.a == 1", "caller.profil == 'a'", "caller.profile > 1", "1 + 1", "args.a =="} {
		if _, err := policy.NewCondition(source, policy.Position{}); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}

func TestAwkwardSchemas(t *testing.T) {
	doubling := `"d0":{}`
	for i := 1; i <= 60; i++ {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i-1)
	}
	for _, c := range []struct {
		property, definitions string
		compiles              bool
	}{
		{`{"pattern":"^(?!\\.)[a-z]+$"}`, "", true},
		{`{"type":"text"}`, "", false},
		{`{"$ref":"http://schemas.invalid/a.json"}`, "", false},
		{`{"$ref":"file:///a.json"}`, "", false},
		{`{"$ref":"#/$defs/d60"}`, doubling, false},
	} {
		schema := `{"properties":{"a":` + c.property + `,"b":{}},"$defs":{` + c.definitions + `}}`
		tool := grantUnder(t, schema, "arguments: {b: {const: 1}}").Lookup("t")
		outcome := func(arguments string) policy.Outcome {
			_, d := tool.Decide(policy.Operator(), jsontext.Value(arguments))
			return d.Outcome
		}
		if (tool.SchemaError() == nil) != c.compiles || (outcome(`{"a":".x","b":1}`) == policy.Deny) != c.compiles {
			t.Errorf("%s: %v", c.property, tool.SchemaError())
		}
		if outcome(`{"a":"x","b":1}`) != policy.Allow || outcome(`{"a":"x","b":2}`) != policy.Deny {
			t.Errorf("%s: the operator's limit does not hold", c.property)
		}
	}
}

func FuzzDecide(f *testing.F) {
	tool := grantUnder(f, labelSchema, "arguments: {owner: {value: acme}, method: {enum: [create]}}").Lookup("t")
	f.Add(`{"method":"create","files":[{"path":"a"}],"count":1e2}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		sent, d := tool.Decide(policy.Operator(), jsontext.Value(arguments))
		// The most forgiving of readers must still find the checked values.
		var read struct{ Owner, Method string }
		if d.Outcome == policy.Allow && (json.Unmarshal(sent, &read) != nil || read.Owner != "acme" || read.Method != "create") {
			t.Fatalf("sent %s", sent)
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	arguments := jsontext.Value(`{"owner":"acme","method":"create","name":"bug","files":[{"path":"docs/a"}]}`)
	for name, rule := range map[string]string{
		"schema": "description: A tool",
		"limits": "arguments: {owner: {value: acme}, method: {enum: [create, update]}}",
		"when":   "when: 'args.name.size() <= 30'",
	} {
		tool := grantUnder(b, labelSchema, rule).Lookup("t")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, d := tool.Decide(policy.Operator(), arguments); d.Outcome != policy.Allow {
					b.Fatal(d.Reason)
				}
			}
		})
	}
}
