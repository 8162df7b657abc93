models:
  a: {provider: grok}
  b: {model: b}
  c: {provider: openai-compatible}
  d: {provider: xai, hosted_tools: [mcp], quirks: {max_tool: 1}}
