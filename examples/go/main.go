// Ask a model about the demo's CRM through Tamis, with OpenAI's Go SDK.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

func main() {
	client := openai.NewClient(
		option.WithBaseURL("http://"+cmp.Or(os.Getenv("TAMIS_HOST"), "localhost:8787")+"/v1"),
		option.WithAPIKey(cmp.Or(os.Getenv("TAMIS_API_KEY"), "unused")),
	)
	crm := responses.ToolMcpParam{
		ServerLabel:       "crm",
		ServerDescription: openai.String("Read-only CRM. Searches and shows contacts."),
		AllowedTools:      responses.ToolMcpAllowedToolsUnionParam{OfMcpAllowedTools: []string{"search_contacts", "get_contact"}},
	}
	response, err := client.Responses.New(context.Background(), responses.ResponseNewParams{
		Model: cmp.Or(os.Getenv("TAMIS_MODEL"), "stand-in"),
		Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Who is our contact at Acme?")},
		Tools: []responses.ToolUnionParam{{OfMcp: &crm}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, item := range response.Output {
		if item.Type == "mcp_call" {
			fmt.Printf("%s: %s\n", item.Name, item.Status)
		}
	}
	fmt.Println(response.OutputText())
}
