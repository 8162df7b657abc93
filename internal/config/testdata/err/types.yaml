servers:
  a:
    command: [npx, hunter2]
    args: --token hunter2
    allowed_tools: search, get
    denied_tools: ["drop, delete", "", [a]]
    read_only: "yes"
    require_approval: sometimes
    timeout: 30
    max_tokens: -1
    waive: [{check: vague}]
    tools:
      get:
        effect: reads
        when: args.id >
        arguments:
          a: acme
          b: {value: 007}
          c: {value: 1, enum: [1]}
          d: {maximum: many}
          e: {enumm: [a]}
limits: {request_size: "1,5MiB", retention: 1m1d}
check: {severity: {vague: fatal}}
