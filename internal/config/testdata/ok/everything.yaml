x-reading: &reading
  read_only: true
  timeout: 10s
servers:
  crm:
    type: mcp
    server_label: crm
    server_url: https://crm.example.com/mcp
    transport: http
    authorization: ${TOKEN}
    extra_headers: {X-Team: "${TEAM:-général}", X-Key: "${env:TOKEN}", X-Text: "$${TOKEN} pa$$word"}
    server_description: >
      CRM en lecture seule.
    allowed_tools: [search_contacts, "get_*"]
    allowed_tool_names: ["get_*", search_contacts]
    allowed_resources: ["crm://a,b/*"]
    allowed_prompts: none
    defer_loading: true
    server_instructions: true
    max_tokens: 4000
    waive: [{check: look-alike, tool: get_contact, reason: Both are needed.}]
  "my files/été.v2":
    <<: *reading
    timeout: 1m30s
    command: ./bin/server
    args: [--port, 8080, 1.10, "", "${MISSING}"]
    env: {DEBUG: true}
    require_approval: always
  github:
    catalog: github.json
    allowed_tools: {tool_names: ["issue_*"], read_only: true}
    denied_tools: [issue_write]
    require_approval: {never: {read_only: true}, always: {tool_names: [issue_read]}}
    tools:
      issue_read:
        description: Read an issue.
        effect: read
        when: args.repo != "secret"
        arguments:
          id: {value: 123456789012345678901234567890}
          filter: {value: {z: 1, a: [True, ~, 2026-01-02, "$${x}"]}}
          nothing: {value: null}
          owner: {value: {claim: org}}
          user: {claim: sub}
          method: {enum: [get, list], type: string}
  wiki:
    server_url: https://wiki.example.com/mcp
    oauth: {grant: client_credentials, issuer: "https://id.example.com", client_id: tamis, client_secret: "${TOKEN}", scopes: [read]}
    require_approval: [edit]
models:
  "claude-*": {provider: anthropic, hosted_tools: [web_search], quirks: {max_tools: 64}}
  local: {provider: llama.cpp, base_url: "http://127.0.0.1:8080/v1", model: qwen}
profiles:
  support:
    keys: ["sha256:ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"]
    claims: {groups: [support, sales], verified: true}
    servers:
      crm: {allowed_tools: [search_contacts], server_description: Recherche seulement.}
      github:
      wiki: {}
    models: [local]
    rate_limit: 60/minute
  agent: {keys: ["sha256:3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d"], servers: [crm], allow_urls: true}
  nobody: {}
allow_urls: ["HTTP://LocalHost:80/"]
allow_origins: [https://app.example.com]
allow_hosts: [Tamis.Internal]
oidc: {issuer: "https://id.example.com/", audience: tamis}
audit: {path: logs/audit.jsonl, arguments: true, max_size: 1MiB, keep: 3}
database_url: ${DATABASE_URL:-}
embeddings: {base_url: "http://127.0.0.1:8081/v1", model: minilm}
limits: {request_size: 1024, result_size: 1.5 MB, max_turns: 5, retention: 7d}
check: {severity: {vague: off, budget: error}}
