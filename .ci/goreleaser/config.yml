version: 2
project_name: flyball

builds:
  - dir: cmd/flyball
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli.version=v{{.Version}}"]

# Every file has the commit's date and one owner, so that a commit always gives the same bytes.
archives:
  - name_template: "flyball_{{.Version}}_{{.Os}}_{{.Arch}}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    builds_info: {mode: 0755, owner: root, group: root, mtime: "{{.CommitDate}}"}
    files:
      - {src: LICENSE, info: &document {mode: 0644, owner: root, group: root, mtime: "{{.CommitDate}}"}}
      - {src: README.md, info: *document}

checksum:
  name_template: SHA256SUMS

# CHANGELOG.md is written by hand, and nothing is uploaded.
changelog:
  disable: true
release:
  disable: true
