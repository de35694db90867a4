version: "2"

run:
  relative-path-mode: cfg

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # Go raises a user's modules to the versions in our go.mod, so the root's stays
        # bare. Tests count too.
        root:
          list-mode: strict
          files:
            - $all
            - "!${config-path}/{bench,cmd,flygrpc,flynats,flyotel,flyprom}/**"
          allow: [$gostd, golang.org/x/sys/, github.com/flyball-go/flyball]
          deny:
            - {pkg: github.com/flyball-go/flyball/bench, desc: &module "the root imports no other module of ours"}
            - {pkg: github.com/flyball-go/flyball/cmd, desc: *module}
            - {pkg: github.com/flyball-go/flyball/flygrpc, desc: *module}
            - {pkg: github.com/flyball-go/flyball/flynats, desc: *module}
            - {pkg: github.com/flyball-go/flyball/flyotel, desc: *module}
            - {pkg: github.com/flyball-go/flyball/flyprom, desc: *module}
        law:
          list-mode: strict
          files: ["${config-path}/law/**", "!$test"]
          allow: [$gostd]
        other-modules:
          files: ["${config-path}/{bench,cmd,flygrpc,flynats,flyotel,flyprom}/**"]
          deny:
            - pkg: github.com/flyball-go/flyball/internal
              desc: users mix versions of our modules, so use the public API
        only-main-imports-explain:
          files: [&command "${config-path}/cmd/flyball/internal/**", "!${config-path}/cmd/flyball/internal/explain/**"]
          deny:
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/explain$, desc: &verb "only main imports a verb; move what is shared out of it"}
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/explain/, desc: *verb}
        only-main-imports-queue:
          files: [*command, "!${config-path}/cmd/flyball/internal/queue/**"]
          deny:
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/queue$, desc: *verb}
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/queue/, desc: *verb}
        only-main-imports-run:
          files: [*command, "!${config-path}/cmd/flyball/internal/run/**"]
          deny:
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/run$, desc: *verb}
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/run/, desc: *verb}
        only-main-imports-sweep:
          files: [*command, "!${config-path}/cmd/flyball/internal/sweep/**"]
          deny:
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/sweep$, desc: *verb}
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/sweep/, desc: *verb}
        only-main-imports-xargs:
          files: [*command, "!${config-path}/cmd/flyball/internal/xargs/**"]
          deny:
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/xargs$, desc: *verb}
            - {pkg: github.com/flyball-go/flyball/cmd/flyball/internal/xargs/, desc: *verb}
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    warn-unused: false
    presets:
      - std-error-handling # Close, and printing
    rules:
      # A test's closures and tables add to the score without being hard to follow.
      - path: _test\.go
        linters: [gocognit]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
