package tamis_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/tamis-mcp/tamis"
	"github.com/tamis-mcp/tamis/internal/demo"
)

// The examples run against the CRM and the scripted model of tamis demo.
func startCRM() (origin string, stop func() error) {
	stage, err := demo.NewStage()
	if err != nil {
		log.Fatal(err)
	}
	return stage.Origin, stage.Close
}

// Describe a server and ask a model. With XAI_API_KEY set and a public URL, the
// zero Options and the model "grok-4.7" are all it takes.
func Example() {
	origin, stop := startCRM()
	defer stop()

	gw, err := tamis.Open(tamis.Options{
		Models:    []tamis.Model{{Name: "local", Provider: "openai-compatible", BaseURL: origin + "/v1"}},
		AllowURLs: []string{origin},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer gw.Close()

	answer, err := gw.Ask(context.Background(), tamis.Request{
		Model: "local",
		Input: "Who is our contact at Acme?",
		Servers: []tamis.MCP{{
			Label:        "crm",
			URL:          origin + "/mcp",
			Description:  "Read-only CRM. Searches and shows contacts.",
			AllowedTools: []string{"search_contacts", "get_contact"},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range answer.Calls {
		fmt.Printf("%s %q\n", call.Tool, call.Error)
	}
	fmt.Println(answer.Text)
	// Output:
	// search_contacts ""
	// get_contact ""
	// delete_contact "unknown tool \"crm__delete_contact\""
	// Camille Roux (Head of purchasing, Acme), camille@acme.example.
}

// An agent with its own loop takes just the scoped tools, and calls them.
func ExampleGateway_View() {
	origin, stop := startCRM()
	defer stop()
	ctx := context.Background()

	gw, err := tamis.Open(tamis.Options{AllowURLs: []string{origin}})
	if err != nil {
		log.Fatal(err)
	}
	defer gw.Close()

	view, err := gw.View(ctx, tamis.MCP{
		Label: "crm", URL: origin + "/mcp", Description: "Looks up companies.", AllowedTools: []string{"get_company", "search_companies"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(view.Instructions())
	for _, tool := range view.Tools() {
		fmt.Println("-", tool.Name+":", tool.Description)
	}

	result, err := view.Call(ctx, "crm__get_company", []byte(`{"name":"Acme"}`))
	fmt.Println(result.Text, err)
	_, err = view.Call(ctx, "crm__delete_company", []byte(`{"name":"Acme"}`))
	fmt.Println(errors.Is(err, tamis.ErrRefused))
	// Output:
	// MCP server "crm", with the tools crm__get_company, crm__search_companies:
	// Looks up companies.
	// - crm__get_company: Get one company by name.
	// - crm__search_companies: Search companies by name, city or industry.
	// {"name":"Acme","city":"Lyon","industry":"Industrial supplies"} <nil>
	// true
}

// Check catches a description that promises what the list has taken away.
func ExampleGateway_Check() {
	origin, stop := startCRM()
	defer stop()

	gw, err := tamis.Open(tamis.Options{AllowURLs: []string{origin}})
	if err != nil {
		log.Fatal(err)
	}
	defer gw.Close()

	findings, err := gw.Check(context.Background(), tamis.MCP{
		Label: "crm", URL: origin + "/mcp",
		Description:  "CRM. Permet de rechercher et de mettre à jour les contacts, sans jamais les supprimer.",
		AllowedTools: []string{"search_contacts", "get_contact"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Println(f)
		fmt.Println(f.Tools)
	}
	// Output:
	// error: server "crm": the description promises to update contacts, which no allowed tool provides; update_contact is hidden [overpromise]
	// [update_contact]
}
