version: 2
project_name: tamis

before:
  hooks:
    - deploy/completions .cache/completions

builds:
  - main: ./cmd/tamis
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # tamis version prints the tag that -buildvcs records.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "tamis_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: # interop/install/run reads these lines
      - src: LICENSE
      - src: README.md
      - src: CHANGELOG.md
      - src: SECURITY.md
      - src: tamis.schema.json
      - src: deploy/tamis.service
      - src: docs
      - src: .cache/completions
        dst: completions

checksum:
  name_template: checksums.txt

release:
  draft: true
