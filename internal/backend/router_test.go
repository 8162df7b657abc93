package backend_test

import (
	"testing"

	"github.com/tamis-mcp/tamis/internal/backend"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestFirstMatchingEntryServes(t *testing.T) {
	model := modeltest.New(t)
	alias, broken, unlisted := model.Model("mock", "ollama"), model.Model("broken", "vllm"), model.Model("o*", "vllm")
	alias.Model = "qwen"
	broken.BaseURL = config.Value{}
	unlisted.BaseURL = config.Literal(model.URL + "/nowhere")
	router := backend.NewRouter([]*config.Model{alias, model.Model("mock*", "xai"), broken, unlisted}, nil)
	defer router.Close()

	for asked, want := range map[string]string{"mock": "chat qwen", "mock-large": "responses mock-large"} {
		b, err := router.For(asked)
		if err != nil {
			t.Fatal(err)
		}
		req := question(false)
		req.Model = asked
		run(t, b, req)
		equal(t, string(model.Last().Dialect)+" "+model.Last().Model, want)
	}
	_, err := router.For("gpt")
	equal(t, wantFault(t, err, fault.NotFound, "mock, mock*, broken, o*").Field, "model")
	_, err = router.For("broken")
	wantFault(t, err, fault.Internal, "set base_url")
	equal(t, router.Models(t.Context()), []string{"mock", "mock-large", "broken"})
}

func TestNoModelsSaysHowToAddOne(t *testing.T) {
	_, err := backend.NewRouter(nil, nil).For("grok-4")
	wantFault(t, err, fault.NotFound, "XAI_API_KEY")
}
