server: {}
servers:
  "été": {command: run, allowedTools: [a]}
  b:
    command: run
    allowed_tools: [a]
    allowed_tool_names: [a, b]
    command: again
  c: {server_url: "https://a.example.com", authorization:hunter2}
  d: {command: run, read_only: false, allowed_tools: {read_only: true}}
  b: {command: run}
  "": {command: run}
limits: {max_turn: 3}
