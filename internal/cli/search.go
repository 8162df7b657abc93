package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/eval"
	"github.com/tamis-mcp/tamis/internal/search"
	"github.com/tamis-mcp/tamis/internal/text"
)

// subjectFlags choose the servers whose tools are ranked.
type subjectFlags struct {
	labels []string
	source string
}

func (a *app) addSubjectFlags(cmd *cobra.Command) *subjectFlags {
	f := new(subjectFlags)
	a.configFlags(cmd)
	a.profileFlag(cmd)
	serverFlag(cmd, &f.labels)
	cmd.Flags().StringVar(&f.source, "from", "", "a server's URL or saved tools/list, as the `source` in place of a config")
	cmd.MarkFlagsMutuallyExclusive("from", "config")
	return f
}

func (a *app) loadSubject(cmd *cobra.Command, f *subjectFlags) (*config.Config, error) {
	if f.source != "" {
		return a.sourceConfig(f.source, nil, &scopeFlags{cmd: cmd})
	}
	return a.loadServers()
}

// foundTool is a hit as tamis search reports it.
type foundTool struct {
	Label       string  `json:"server_label"`
	Name        string  `json:"name"`
	Score       float64 `json:"score"`
	Description string  `json:"description"`
}

func (a *app) searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Rank the visible tools, as a model's search would",
		Example: `  tamis search "trouver un contact"
  tamis search "close an issue" --from github.json --limit 10`,
		Args: cobra.MinimumNArgs(1),
	}
	subject, format := a.addSubjectFlags(cmd), formatFlag(cmd)
	limit := cmd.Flags().Int("limit", 5, "most tools to show")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query := strings.Join(args, " ")
		switch {
		case strings.TrimSpace(query) == "":
			return usagef("the query is empty")
		case *limit < 1:
			return usagef("--limit must be 1 or more")
		}
		cfg, err := a.loadSubject(cmd, subject)
		if err != nil {
			return err
		}
		servers, failures := a.listServers(cmd.Context(), cfg, subject.labels)
		if len(servers) == 0 && failures != nil {
			return failures
		}
		found, err := a.rank(cmd.Context(), cfg, eval.Documents(servers), query, *limit)
		switch {
		case err != nil:
		case format.value == "json":
			err = a.printJSON(map[string]any{"tools": found})
		default:
			a.printFound(found)
		}
		return errors.Join(err, failures)
	}
	return cmd
}

// rank waits for a long list's vectors, where a search in the gateway would go on without.
func (a *app) rank(ctx context.Context, cfg *config.Config, docs []search.Document, query string, limit int) ([]foundTool, error) {
	embedder, err := a.embedder(cfg)
	if err != nil {
		return nil, err
	}
	index := search.NewIndex(docs, embedder)
	if err := index.Prepare(ctx, query); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		a.warnf("%v; the tools are ranked by words alone", err)
		index = search.NewIndex(docs, nil)
	}
	var found []foundTool
	for _, hit := range index.Search(ctx, query, limit) {
		doc := docs[hit.Index]
		found = append(found, foundTool{doc.Label, doc.Tool.Name, math.Ceil(hit.Score*1e4) / 1e4, doc.Tool.Description})
	}
	return found, nil
}

func (a *app) printFound(found []foundTool) {
	if len(found) == 0 {
		a.notef("No visible tool matches.\n")
		return
	}
	t := a.newTable("Score", "Server", "Tool", "Description")
	for _, tool := range found {
		t.AppendRow([]any{fmt.Sprintf("%5.2f", tool.Score), text.Line(tool.Label, 128), text.Line(tool.Name, 128), text.Line(tool.Description, 60)})
	}
	t.Render()
}
