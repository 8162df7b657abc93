servers:
  a: {url: "https://a.example.com", token: hunter2}
  b:
    command: run
  allowed_tools: [a]
  c:
    command: run
    read_only: true
denied_tools: [a]
