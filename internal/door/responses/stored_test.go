package responses_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

var unknownPrevious = map[string]int{xai: http.StatusNotFound, openai: http.StatusBadRequest}

func TestAStoredResponseWithACallIsContinuedAfterARestart(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t, modeltest.Call("get_contact", "{}"), modeltest.Say("Ada."), modeltest.Say("Cork."), modeltest.Fail(400, "too long")))
		first := r.ask(`"stream":true,"instructions":"Be brief.","tools":[%s]`, crm)
		r.restart()
		next := fmt.Sprintf(`"stream":true,"previous_response_id":%q, "input":"Where?","tools":[%s]`, first.text("id"), crm)
		equal(t, "previous_response_id", r.ask("%s", next).text("previous_response_id"), first.text("id"))
		equal(t, "history", r.model.Last().Kinds(), "user call result assistant user")
		equal(t, "instructions are inherited", strings.Contains(r.model.Last().System, "Be brief."), prefix == xai)
		equal(t, "calls", len(r.server.Calls()), 1)
		equal(t, "when the model refuses", r.ask("%s", next).text("status"), "failed")
	})
}

func TestADeletedOrUnstoredResponseIsGone(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t))
		deleted := r.ask("").text("id")
		later := r.ask(`"previous_response_id":%q`, deleted).text("id")
		equal(t, "reply", r.Do(http.MethodDelete, prefix+"/responses/"+deleted, "").Body, fmt.Sprintf(`{"id":%q,"object":"response","deleted":true}`, deleted))
		for _, id := range []string{deleted, r.ask(`"store":false`).text("id"), "resp_"} {
			refused(t, r.get("/responses/"+id), http.StatusNotFound, "")
			refused(t, r.get("/responses/"+id+"/input_items"), http.StatusNotFound, "")
			refused(t, r.Do(http.MethodDelete, prefix+"/responses/"+id, ""), http.StatusNotFound, "")
			refused(t, r.post(fmt.Sprintf(`"previous_response_id":%q`, id)), unknownPrevious[prefix], "previous_response_id")
		}
		equal(t, "the input of a later turn", len(r.read(r.get("/responses/"+later+"/input_items")).at("data").list()), 1)
	})
}

func TestInputItemsArePagedAndCanBeSentAgain(t *testing.T) {
	r := newRig(t, openai, "", errand(t))
	first := r.ask(`"input":[{"role":"user","content":[{"type":"input_image","image_url":"https://example.test/a.png"}]}],%s`, errandTools)
	path := "/responses/" + r.ask(`"previous_response_id":%q, "input":[%s],%s`, first.text("id"), forecast, errandTools).text("id") + "/input_items"
	told := r.model.Last()

	var items []doc
	for after, more := "", true; more; {
		page := r.read(r.get(path + "?order=asc&limit=4&after=" + after))
		equal(t, "first_id", page.text("first_id"), page.text("data.0.id"))
		items, after, more = append(items, page.at("data").list()...), page.text("last_id"), page.at("has_more").json() == "true"
	}
	equal(t, "types", column(items, "type"), "message mcp_list_tools reasoning message mcp_call mcp_call mcp_call function_call function_call_output")
	equal(t, "newest first by default", r.read(r.get(path)).at("data.0").json(), items[len(items)-1].json())
	for query, param := range map[string]string{"limit=0": "limit", "limit=101": "limit", "order=up": "order", "after=msg_1": "after"} {
		refused(t, r.get(path+"?"+query), http.StatusBadRequest, param)
	}

	r.ask(`"input":[%s],%s`, joined(items), errandTools)
	equal(t, "results", r.model.Last().Texts("result"), told.Texts("result"))
	equal(t, "media", r.model.Last().Steps[0].Media, told.Steps[0].Media)
}

var profiles = fmt.Sprintf(`profiles:
  ada: {keys: ["sha256:%x"], servers: {crm: {}}}
  bob: {keys: ["sha256:%x"], servers: {crm: {}}, models: [xai]}
  cy: {keys: ["sha256:%x"], servers: {crm: {}}, rate_limit: 1/hour}
`, sha256.Sum256([]byte("ada")), sha256.Sum256([]byte("bob")), sha256.Sum256([]byte("cy")))

func as(key string) []string { return []string{"Authorization", "Bearer " + key} }

func TestCallersDoNotReachEachOthersResponses(t *testing.T) {
	r := newRig(t, xai, profiles, eager(t, modeltest.Turn{Text: "May I?"}.And("delete_contact", "{}")))
	first := r.read(r.post(asking, as("ada")...))
	path, request := "/responses/"+first.text("id"), first.items("mcp_approval_request")[0]

	bob := as("bob")
	equal(t, "the refusal", r.get(path, bob...).Body, r.get("/responses/resp_0", bob...).Body)
	refused(t, r.get(path, bob...), http.StatusNotFound, "")
	refused(t, r.get(path+"/input_items", bob...), http.StatusNotFound, "")
	refused(t, r.Do(http.MethodDelete, xai+path, "", bob...), http.StatusNotFound, "")
	refused(t, r.post(fmt.Sprintf(`"previous_response_id":%q`, first.text("id")), bob...), http.StatusNotFound, "previous_response_id")
	refused(t, r.post(fmt.Sprintf(`"input":[{"id":%q}]`, first.text("output.0.id")), bob...), http.StatusBadRequest, "input[0].id")
	refused(t, r.post(fmt.Sprintf(`"input":[%s,%s],%s`, request.json(), answer(request, true), asking), bob...), http.StatusBadRequest, "input")
	equal(t, "calls", len(r.server.Calls()), 0)
	equal(t, "the owner's copy", r.read(r.get(path, as("ada")...)).json(), first.json())
}

func TestEveryRouteAdmitsItsCaller(t *testing.T) {
	r := newRig(t, openai, profiles, modeltest.New(t))
	for _, path := range []string{"/responses", "/responses/resp_1", "/responses/resp_1/input_items", "/models", "/models/xai", "/files"} {
		reply := r.get(path, as("eve")...)
		refused(t, reply, http.StatusUnauthorized, "")
		contains(t, reply.Header.Get("WWW-Authenticate"), "Bearer")
	}
	r.read(r.post("", as("cy")...))
	reply := r.post("", as("cy")...)
	refused(t, reply, http.StatusTooManyRequests, "")
	if wait := reply.Header.Get("Retry-After"); len(wait) < len("100") {
		t.Errorf("Retry-After is %q, want most of an hour", wait)
	}
}

func TestModelsAreThoseOfTheCaller(t *testing.T) {
	r := newRig(t, xai, profiles, modeltest.New(t))
	equal(t, "all", len(r.read(r.get("/models", as("ada")...)).at("data").list()), 5)
	equal(t, "one", column(r.read(r.get("/models", as("bob")...)).at("data").list(), "id"), "xai")
	equal(t, "by id", r.read(r.get("/models/anthropic", as("ada")...)).text("object"), "model")
	refused(t, r.get("/models/anthropic", as("bob")...), http.StatusNotFound, "model")
	refused(t, r.get("/models/some/other", as("ada")...), http.StatusNotFound, "model")
}

func TestReferencesCannotStandForMoreThanARequestMayHold(t *testing.T) {
	long := modeltest.Say(strings.Repeat("x", 24<<10))
	r := newRig(t, xai, "limits: {request_size: 64KiB}", modeltest.New(t, long, long))
	reference := func() string { return `{"type":"item_reference","id":` + r.ask("").at("output.0.id").json() + "}" }
	first, second := reference(), reference()
	r.ask(`"input":[%s,%s]`, first, question)
	contains(t, refused(t, r.post(`"input":[`+first+","+second+"]"), http.StatusRequestEntityTooLarge, ""), "limits.request_size")
}
