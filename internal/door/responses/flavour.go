package responses

import "net/http"

// flavour is all that tells one vendor's Responses API from the other's.
type flavour struct {
	prefix string

	listsTools          bool // output begins with mcp_list_tools
	asksUnlessWaived    bool // an entry without require_approval asks for every call
	inheritInstructions bool // from the previous response

	// wholeResults puts the MCP result, as JSON text, in an mcp_call's output and
	// a string in its error. Neither is ever null.
	wholeResults bool
	// argumentsAtOnce announces an mcp_call with its arguments, not before them.
	argumentsAtOnce bool
	refusalEvents   bool
	serverToolUsage bool
	endOfStream     string

	listingFailed   string // the start of the message, with a verb for the label; "" adds none
	unknownPrevious int    // the status when previous_response_id names nothing
}

var flavours = []flavour{
	{
		prefix:              "/v1", // xAI's
		inheritInstructions: true,
		wholeResults:        true,
		argumentsAtOnce:     true,
		serverToolUsage:     true,
		endOfStream:         "data: [DONE]\n\n",
		unknownPrevious:     http.StatusNotFound,
	},
	{
		prefix:           "/openai/v1",
		listsTools:       true,
		asksUnlessWaived: true,
		refusalEvents:    true,
		listingFailed:    "Error retrieving tool list from MCP server: '%s'. ",
		unknownPrevious:  http.StatusBadRequest,
	},
}
