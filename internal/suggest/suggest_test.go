package suggest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/suggest"
)

// input returns one server. A tool is written NAME or NAME:REQUIRED_ARGUMENT.
func input(t testing.TB, scope, tools string) suggest.Input {
	cfg, err := config.Parse("tamis.yaml", []byte("servers:\n  desk:\n    catalog: desk.json\n    "+scope+"\n"), nil)
	if err != nil {
		t.Fatal(err)
	}
	var definitions []jsontext.Value
	for tool := range strings.FieldsSeq(tools) {
		name, argument, _ := strings.Cut(tool, ":")
		definitions = append(definitions, fmt.Appendf(nil, `{"name":%q,"inputSchema":{"type":"object","required":%q}}`, name, strings.Fields(argument)))
	}
	grant := policy.Everything(catalog.New(definitions, "")).Narrow(&cfg.Servers[0].Scope)
	return suggest.Input{Config: cfg, Servers: []suggest.Server{{Label: "desk", Grant: grant}}}
}

func TestPurposeChoosesTools(t *testing.T) {
	in := input(t, "denied_tools: [create_invoice]", `search_contacts get_contact:id create_contact update_contact:id delete_contact:id
		export_contacts list_projects list_tickets:project_id get_ticket:ticket_id get_sprint_tickets:sprint_id
		comment_on_ticket:ticket_id send_email list_invoices create_invoice`)
	const reads = "get_contact search_contacts"
	for purpose, want := range map[string]string{
		"answer questions about contacts":                         reads,
		"répondre aux questions sur les contacts":                 reads,
		"tell customers how to delete a contact":                  reads,
		"find contacts that were deleted last week":               reads,
		"report on contact creation and deletion":                 reads,
		"a bot that must not delete contacts but can search them": reads,
		"build a list of contacts":                                reads,
		"create a list of contacts":                               reads,
		"write a summary of our contacts":                         reads,
		"rédiger un rapport sur les contacts":                     reads,
		"trier les contacts":                                      reads,
		"keep contacts up to date":                                reads + " update_contact",
		"modifier des contacts, sans jamais les supprimer":        reads + " update_contact",
		"clean up contacts":                                       reads + " update_contact",
		"nettoyer les contacts":                                   reads + " update_contact",
		"remove contact addresses":                                reads + " update_contact",
		"manage contacts":                                         "create_contact " + reads + " update_contact",
		"un assistant qui supprime les contacts en double":        "delete_contact " + reads,
		"send emails":                                             "send_email",
		"summarise tickets":                                       "get_ticket list_projects list_tickets",
		"help agents to comment on tickets":                       "comment_on_ticket get_ticket list_projects list_tickets",
		"list and create invoices":                                "list_invoices",
	} {
		result, err := suggest.ForPurpose(t.Context(), in, purpose, nil)
		if err != nil {
			t.Errorf("%s: %v", purpose, err)
		} else if got := strings.Join(result.Proposals[0].Allowed, " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", purpose, got, want)
		}
	}
}

func TestAToolNamedLikeAPatternIsNeverListed(t *testing.T) {
	in := input(t, "", "get_* get_salary get_note")
	usage := suggest.NewUsage(in, time.Time{})
	usage.Add(audit.Record{Server: "desk", Tool: "get_*", Decision: "allow"})
	result, err := suggest.FromUsage(in, usage, 1)
	if err != nil || result.Proposals[0].Skipped == "" || string(result.File.Bytes()) != string(in.Config.Source) {
		t.Errorf("got %v and %+v", err, result.Proposals[0])
	}
}

func TestAnAllowedToolUnderAWrongNameIsNoAttempt(t *testing.T) {
	usage := suggest.NewUsage(input(t, "allowed_tools: [get_note]", "get_note erase_note"), time.Time{})
	for _, tool := range []string{"get_note", "erase_note"} {
		usage.Add(audit.Record{Server: "desk", Tool: tool, Decision: "deny", Rule: policy.RuleUnknownTool})
	}
	if attempts := usage.Attempts(); len(attempts) != 1 || attempts[0].Tool != "erase_note" {
		t.Errorf("got %+v", attempts)
	}
}

func TestMadeUpNamesAreCountedInBoundedMemory(t *testing.T) {
	usage := suggest.NewUsage(input(t, "allowed_tools: [get_note]", "get_note erase_note"), time.Time{})
	const madeUp = 20_000
	for i := range madeUp {
		usage.Add(audit.Record{Server: "desk", Tool: fmt.Sprint("tool_", i), Decision: "deny", Rule: policy.RuleUnknownTool})
	}
	usage.Add(audit.Record{Server: "desk", Tool: "erase_note", Decision: "deny", Rule: policy.RuleAllowed})
	attempts, total, existing := usage.Attempts(), 0, 0
	for _, a := range attempts {
		if total += a.Count; a.Exists {
			existing++
		}
	}
	if len(attempts) > 1002 || total != madeUp+1 || existing != 1 {
		t.Errorf("%d entries for %d attempts, %d on a real tool", len(attempts), total, existing)
	}
}
