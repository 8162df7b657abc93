// Command model serves a scripted model, in all three dialects, and the demo's CRM.
//
// Each line "call NAME ARGUMENTS" of the last user message is a call, made whether
// or not the tool was offered. The model then answers with what it has seen, as
// JSON, so that a test can read through any client what reached the model.
package main

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/demo"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// seen is the model's answer.
type seen struct {
	System    string   `json:"system"`
	Tools     []string `json:"tools"`
	Results   []string `json:"results"`
	Reasoning []string `json:"reasoning"`
	Media     []string `json:"media"`
}

func answer(r *modeltest.Request) modeltest.Turn {
	report := seen{System: r.System, Tools: r.ToolNames(), Results: r.Texts("result"), Reasoning: r.Texts("reasoning")}
	var turn modeltest.Turn
	for _, step := range r.Steps {
		report.Media = append(report.Media, step.Media...)
		switch step.Kind {
		case "user":
			turn = ordered(step.Text)
		case "result":
			turn = modeltest.Turn{}
		}
	}
	if len(turn.Calls) == 0 {
		return modeltest.Say(string(rawjson.Of(report)))
	}
	return turn
}

func ordered(message string) modeltest.Turn {
	turn := modeltest.Turn{Reasoning: "I do as I am told."}
	for line := range strings.Lines(message) {
		if words := strings.SplitN(strings.TrimSpace(line), " ", 3); len(words) == 3 && words[0] == "call" {
			turn = turn.And(words[1], words[2])
		}
	}
	return turn
}

// process stands in for the test that modeltest expects.
type process struct{ testing.TB }

func (process) Helper()                           {}
func (process) Fatal(args ...any)                 { log.Fatal(args...) }
func (process) Cleanup(func())                    {}
func (process) Errorf(format string, args ...any) { log.Printf(format, args...) }

func main() {
	stage, err := demo.NewStage()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("demo", stage.Origin)
	fmt.Println("model", modeltest.NewFunc(process{}, answer).URL)
	select {}
}
