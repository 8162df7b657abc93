servers:
  a:
    server_url: https://a.example.com/${hunter2 }
    authorization: Bearer $TOKEN
    catalog: ${MISSING}/a.json
    denied_tools: ["${DENIED}"]
    tools:
      get:
        when: args.owner != "${OWNER}"
        arguments: {owner: {not: {const: "${OWNER}"}}}
