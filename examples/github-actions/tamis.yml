# Copy this to .github/workflows/ in the repository that holds tamis.yaml and tamis.lock.
# Set the variables TAMIS_REPOSITORY (OWNER/NAME of a clone of Tamis) and TAMIS_REF (a commit or tag in it).
name: tamis

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TAMIS_REPOSITORY }}
          ref: ${{ vars.TAMIS_REF }}
          path: .tamis-source
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: .tamis-source/go.mod
          cache-dependency-path: .tamis-source/go.sum
      - run: go install -C .tamis-source ./cmd/tamis

      # --offline takes the tools from tamis.lock, so it needs no secret and starts no server.
      - name: Write the findings as SARIF
        run: tamis check --offline --format sarif >tamis.sarif || test -s tamis.sarif
      - name: Upload them to code scanning
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: tamis.sarif
          category: tamis
      - name: Annotate the config, and fail on an error
        if: ${{ !cancelled() }}
        run: tamis check --offline --format github
