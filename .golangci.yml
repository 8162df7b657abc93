version: "2"

run:
  build-tags: [faults]

linters:
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gochecknoinits
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        json:
          files: ["**/internal/**", "!$test"]
          deny:
            - pkg: encoding/json
              desc: it folds case and accepts duplicate keys; use go-json-experiment/json
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(net\.Dial.*|tls\.Dial.*|http\.(Get|Head|Post|PostForm|Transport|DefaultClient|DefaultTransport))$
          msg: connections are opened by netguard alone
        - pattern: ^exec\.Command(Context)?$
          msg: processes are started by upstream alone
    misspell:
      ignore-rules: [adresse, adresses, exemple, exemples, ressource, ressources, connexion, connexions, environnement, marrage]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      - linters: [forbidigo]
        path: _test\.go$|^internal/netguard/|^internal/gate/internal/upstream/|^internal/testing/|^bench/|^interop/
      - linters: [errcheck]
        path: _test\.go$|^internal/testing/

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tamis-mcp/tamis]
