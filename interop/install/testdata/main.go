// This program is built in a module of its own, to show that the library can be imported.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tamis-mcp/tamis"
)

func main() {
	must(os.WriteFile("notes.json", []byte(`[{"name": "get_note"}, {"name": "erase_note"}]`), 0o600))
	must(os.WriteFile("tamis.yaml", []byte(`servers: {notes: {catalog: notes.json}}`), 0o600))
	gw, err := tamis.Open(tamis.Options{ConfigFile: "tamis.yaml"})
	must(err)
	defer gw.Close()

	ctx := context.Background()
	view, err := gw.View(ctx, tamis.MCP{Label: "notes", AllowedTools: []string{"get_note"}})
	must(err)
	_, err = view.Call(ctx, "notes__erase_note", []byte(`{}`))
	fmt.Printf("offered %d tool; erase_note refused: %t\n", len(view.Tools()), errors.Is(err, tamis.ErrRefused))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
