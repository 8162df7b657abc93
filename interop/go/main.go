// Command go-client drives Tamis with openai-go or with the official MCP client.
// It reads a job from standard input and prints what it saw; tests/story.py has both shapes.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
)

func main() {
	switch os.Args[1] {
	case "openai":
		run(ask)
	case "mcp":
		run(visit)
	default:
		log.Fatal("usage: go-client openai|mcp")
	}
}

func run[Job, Report any](do func(context.Context, Job) (Report, error)) {
	var job Job
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		log.Fatal(err)
	}
	report, err := do(context.Background(), job)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(report)
	}
	if err != nil {
		log.Fatal(err)
	}
}
