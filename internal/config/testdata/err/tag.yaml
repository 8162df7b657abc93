servers:
  a:
    denied_tools: [!hunter2 ]
