// Package tamis stands between a model and its MCP servers. A description tells
// the model what a server is for, and a list decides what it can see and call.
//
// [Open] a [Gateway], then use it in any of three ways:
//
//   - [Gateway.Ask] runs the tool loop with a configured model.
//   - [Gateway.View] gives an agent with its own loop the scoped tools, and calls them.
//   - [Gateway.Handler] and [Gateway.ServeStdio] serve the same doors as the tamis command.
//
// All three go through one gate, so a tool that is not on the list can be neither
// seen nor called by any of them. [Gateway.Check] reports where a description and
// its list disagree.
package tamis
