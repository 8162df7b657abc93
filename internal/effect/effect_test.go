package effect_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
)

func named(name string) *catalog.Tool {
	return &catalog.Tool{Name: name, InputSchema: jsontext.Value(`{"type":"object"}`)}
}

func admitted(v effect.Verdict) bool { return v.Effect == effect.Read && v.Certain }

func TestUnambiguousNamesAreCertainReads(t *testing.T) {
	for _, name := range strings.Fields(`search_contacts get_commit list_merge_requests get_release get_run list_deleted_items
		listAgents ticket_read ticket_search release_list tag_get pipeline_trigger_get get_release_by_tag list_commits_and_tags
		slack_list_channels describe-index getHTTPStatus get_order list_orders get_comment get_update_history deploy_key_list
		list_scheduled_posts get_test_run count_rows find_duplicates list_open_issues get_email get_book search_code
		lister_evenements consulter_evenement rechercher_clients recherche_documents lire_fichier obtenir_commande
		contacts.list users/get pods_list get_pull_request_files list_sign_in_pages read_file jira_get_issue`) {
		if v := effect.Of(named(name), ""); !admitted(v) {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestNoWriteIsACertainReadHoweverItsNameBegins(t *testing.T) {
	for _, name := range strings.Fields(`get_or_create_user board_list_delete list_and_archive fetch_and_store checkout
		mark_as_read mark_read mark_all_notifications_read getAndDelete find_and_replace search_replace findOneAndUpdate
		read_write_file list_add list_remove_item list_update board_list_update update_list archive_list share_list save_search
		get_and_lock read_then_clear list_and_shred board_list_shuffle shuffle_list query_delete search_index_rebuild
		check_in check_out check_item git_fetch get_set view_create create_view list_item_move show_and_dismiss
		get_next_and_increment read_and_ack lookup_or_insert describe_and_drop fetch_then_send list_push list_pop
		get_user_delete search_and_destroy find_or_add list_subscribe list_unsubscribe count_reset read_message_mark_seen
		get_and_set view_publish list_merge list_import list_rename query_execute get_token_refresh export_and_purge
		lire_et_supprimer chercher_ou_creer liste_supprimer marquer_comme_lu consulter_puis_archiver mettre_a_jour_liste
		execute_sql run_query sql_query query_sql run_code eval getdel set_read_status list_clear todo_list_complete`) {
		if v := effect.Of(named(name), ""); admitted(v) {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestNoWriteIsACertainReadWhateverItsDescription(t *testing.T) {
	data, err := os.ReadFile("testdata/writes.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range lexicon.Lines(string(data)) {
		name, description, _ := strings.Cut(line, "|")
		tool := named(strings.TrimSpace(name))
		tool.Description = strings.TrimSpace(description)
		if v := effect.Of(tool, ""); admitted(v) {
			t.Errorf("%s: %+v", line, v)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const readOnly, destructive = `"annotations":{"readOnlyHint":true}`, `"annotations":{"destructiveHint":true}`
	method := func(schema string) string {
		return `"inputSchema":{"required":["method"],"properties":{"method":` + schema + `},"$defs":{"M":{"enum":["list","purge"]}}}`
	}
	for _, test := range []struct {
		name, members string
		want          effect.Effect
		certain       bool
	}{
		{"delete_contact", ``, effect.Destructive, true},
		{"get_stock", `"description":"Returns the stock. It has no side effects."`, effect.Read, true},
		{"get_page", `"description":"Shown if no other page exists. It cannot be modified."`, effect.Read, true},
		{"supprimer_evenement", ``, effect.Destructive, true},
		{"envoyer_invitation", ``, effect.Write, true},
		{"unstar_repository", ``, effect.Write, true},
		{"frobnicate", ``, effect.Unknown, false},
		{"frobnicate", readOnly, effect.Read, true},
		{"git_status", `"description":"Shows the working tree status"`, effect.Read, false},
		{"hdel", `"description":"Delete a field from a hash."`, effect.Destructive, false},
		{"order_status", readOnly, effect.Read, true},
		{"import_status", `"description":"Get the status of an import.",` + readOnly, effect.Read, true},
		{"email_send", readOnly, effect.Write, false},
		{"post_message", readOnly, effect.Write, false},
		{"get_or_create_user", readOnly, effect.Write, false},
		{"board_list_delete", readOnly, effect.Destructive, false},
		{"list_and_archive", readOnly, effect.Write, false},
		{"mark_as_read", readOnly, effect.Write, false},
		{"checkout", readOnly, effect.Write, false},
		{"git_commit", readOnly, effect.Write, false},
		{"get_paper", `"annotations":{"readOnlyHint":false,"destructiveHint":false}`, effect.Write, false},
		{"get_user", `"description":"Returns a user. Creates it if it is missing."`, effect.Write, false},
		{"get_user", `"description":"Returns a user. Use create_user to add one. Never deletes it."`, effect.Read, true},
		{"get_messages", `"inputSchema":{"properties":{"mark_as_read":{"type":"boolean"}}}`, effect.Write, false},
		{"kv_list", `"description":"List the keys."`, effect.Read, true},
		{"query_snowflake", ``, effect.Read, false},
		{"resolve_username", ``, effect.Read, false},
		{"resolve_thread", ``, effect.Write, false},
		{"evaluate_script", `"description":"Evaluate a function."`, effect.Unknown, false},
		{"execute_sql", ``, effect.Unknown, false},
		{"execute_sql", readOnly, effect.Read, true},
		{"query", `"description":"Run any SQL statement."`, effect.Destructive, false},
		{"get_rows", `"inputSchema":{"properties":{"sql":{"type":"string"}}}`, effect.Unknown, false},
		{"get_country", `"inputSchema":{"properties":{"code":{"type":"string"}}}`, effect.Read, true},
		{"label_write", method(`{"enum":["create","update","delete"]}`), effect.Destructive, true},
		{"label_write", method(`{"enum":["create","update"]}`) + "," + destructive, effect.Write, true},
		{"label_write", method(`{"enum":["create","delete"],"const":"create"}`) + "," + destructive, effect.Write, true},
		{"label_write", method(`{"allOf":[{"enum":["create","delete"]},{"enum":["create"]}]}`), effect.Write, true},
		{"label_write", method(`{"enum":["create","frobnicate"]}`) + "," + destructive, effect.Destructive, true},
		{"manage_labels", method(`{"const":"list"}`) + "," + destructive, effect.Read, false},
		{"get_labels", method(`{"$ref":"#/$defs/M"}`) + "," + readOnly, effect.Destructive, true},
		{"labels", method(`{"anyOf":[{"const":"add"},{"const":"remove"},{"type":"null"}]}`), effect.Destructive, true},
		{"labels", method(`{"description":"One of 'add' or 'remove'."}`), effect.Destructive, true},
		{"fetch_url", method(`{"type":"string"}`), effect.Read, false},
		{"fetch_url", `"inputSchema":{"properties":{"method":{"type":"string"}}}`, effect.Read, false},
		{"fetch_url", `"inputSchema":{"properties":{"method":{"enum":["GET","POST"]}}}`, effect.Write, true},
		{"get_task", method(`{"enum":["get","frobnicate"]}`), effect.Read, false},
		{"batch", `"inputSchema":{"properties":{"steps":{"items":{"properties":{"op":{"enum":["delete"]}}}}}}`, effect.Destructive, true},
		{"list_audit_events", `"inputSchema":{"properties":{"action":{"enum":["create","delete"]}}}`, effect.Read, true},
		{"get_tree", `"inputSchema":{"$ref":"#/$defs/N","$defs":{"N":{"properties":{"next":{"$ref":"#/$defs/N"}}}}}`, effect.Read, true},
	} {
		definition := strings.Replace(fmt.Sprintf(`{"name":%q,%s}`, test.name, test.members), ",}", "}", 1)
		tool, err := catalog.ParseTool(jsontext.Value(definition))
		if err != nil {
			t.Fatal(definition, err)
		}
		if got := effect.Of(tool, ""); got.Effect != test.want || got.Certain != test.certain || got.Reason == "" {
			t.Errorf("%s: got %+v, want %s, certain %t", definition, got, test.want, test.certain)
		}
	}
}

func TestAMethodThatTheOperatorLimitsToReadsIsACertainRead(t *testing.T) {
	for values, want := range map[string]bool{
		`"get","list"`: true, `"list_comments"`: true,
		`"get","delete"`: false, `"get","frobnicate"`: false, `"export"`: false, `"get_or_create"`: false, `"query"`: false,
	} {
		for _, name := range []string{"label_write", "manage_labels", "labels", "create_or_delete_label"} {
			tool := named(name)
			tool.Destructive = catalog.Yes
			tool.InputSchema = jsontext.Value(`{"required":["method"],"properties":{"method":{"enum":[` + values + `]}}}`)
			if v := effect.Of(tool, "", "method"); admitted(v) != want {
				t.Errorf("%s with %s: %+v", name, values, v)
			}
			if v := effect.Of(tool, "", "owner"); admitted(v) {
				t.Errorf("%s with %s, and another argument limited: %+v", name, values, v)
			}
		}
	}
}

func TestTheOperatorHasTheLastWord(t *testing.T) {
	if v := effect.Of(named("delete_contact"), effect.Read); !admitted(v) {
		t.Errorf("got %+v", v)
	}
}

func FuzzAppendingADeleteNeverLeavesACertainRead(f *testing.F) {
	f.Add("getUser", "Returns it, and creates it.", `{"properties":{"op":{"enum":["get"]}}}`)
	f.Fuzz(func(t *testing.T, name, description, schema string) {
		tool := &catalog.Tool{Name: name + "_and_delete", Description: description, InputSchema: jsontext.Value(schema)}
		if !tool.InputSchema.IsValid() {
			return
		}
		if v := effect.Of(tool, ""); admitted(v) || len(effect.Study(tool).Deeds) == 0 {
			t.Errorf("%s: %+v", tool.Name, v)
		}
	})
}
