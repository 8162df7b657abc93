servers:
  a:
    denied_tools: [*_hunter2]
