package chat

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// fragment is an entry of tool_calls: a whole call, or in a stream a piece of one.
type fragment struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
	} `json:"function"`
	Extra jsontext.Value `json:"extra_content"`
}

type call struct {
	id, name  string
	arguments []byte
	extra     jsontext.Value
}

// calls puts fragments together. Providers omit the index or the id, or give
// every call the same one, so neither alone tells calls apart.
type calls struct {
	list    []*call
	byIndex map[int]*call
	byID    map[string]*call
}

func (cs *calls) entries() int { return len(cs.list) + len(cs.byIndex) }

func (cs *calls) add(f fragment, whole bool) {
	arguments := dialect.CallArguments(f.Function.Arguments)
	var c *call
	if !whole {
		c = cs.continued(f, arguments)
	}
	if c == nil {
		c = new(call)
		cs.list = append(cs.list, c)
	}
	c.id, c.name = cmp.Or(c.id, f.ID), cmp.Or(c.name, f.Function.Name)
	c.arguments = append(c.arguments, arguments...)
	if !rawjson.Absent(f.Extra) {
		c.extra = f.Extra
	}
	if whole {
		return
	}
	if cs.byID == nil {
		cs.byIndex, cs.byID = make(map[int]*call), make(map[string]*call)
	}
	cs.byID[c.id] = c
	if f.Index != nil {
		cs.byIndex[*f.Index] = c
	}
}

// continued returns the call that f belongs to, or nil if it starts one.
func (cs *calls) continued(f fragment, arguments string) *call {
	if len(cs.list) == 0 {
		return nil
	}
	c := cs.list[len(cs.list)-1]
	if f.Index != nil {
		c = cs.byIndex[*f.Index]
	}
	if c != nil && f.ID != "" && c.id != "" && f.ID != c.id {
		c = cs.byID[f.ID]
	}
	if c == nil || f.Function.Name == "" || c.name == "" {
		return c
	}
	// Some providers repeat the name on every fragment.
	if f.Function.Name != c.name || arguments != "" && c.whole() {
		return nil
	}
	return c
}

func (c *call) whole() bool {
	return bytes.HasSuffix(c.arguments, []byte("}")) && jsontext.Value(c.arguments).IsValid(rawjson.Lenient)
}

func (c *call) item() convo.Item {
	item := convo.Item{Kind: convo.FunctionCall, Call: &convo.Call{ID: c.id, Name: c.name, Arguments: string(c.arguments)}}
	if c.extra != nil {
		item.Raw = rawjson.Object{{Name: "extra_content", Value: c.extra}}.Encode()
	}
	return item
}
