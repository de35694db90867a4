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
        # Tests count too: the test dependencies of an imported package land
        # in its users' go.sum.
        core:
          list-mode: strict
          files:
            - ${config-path}/*.go
            - ${config-path}/errgroup/**
            - ${config-path}/law/**
            - ${config-path}/semaphore/**
            - ${config-path}/internal/gate/**
            - ${config-path}/internal/governor/**
            - ${config-path}/internal/grain/**
            - ${config-path}/internal/line/**
            - ${config-path}/internal/record/**
            - ${config-path}/internal/scale/**
            - ${config-path}/internal/sensor/**
            - ${config-path}/internal/sim/**
          # This module's packages are named one by one, so that the core can't
          # import one that this rule doesn't cover. Add to both lists together.
          allow:
            - $gostd
            - golang.org/x/sys/
            - github.com/flyball-go/flyball$
            - github.com/flyball-go/flyball/errgroup
            - github.com/flyball-go/flyball/law
            - github.com/flyball-go/flyball/semaphore
            - github.com/flyball-go/flyball/internal/gate
            - github.com/flyball-go/flyball/internal/governor
            - github.com/flyball-go/flyball/internal/grain
            - github.com/flyball-go/flyball/internal/line
            - github.com/flyball-go/flyball/internal/record
            - github.com/flyball-go/flyball/internal/scale
            - github.com/flyball-go/flyball/internal/sensor
            - github.com/flyball-go/flyball/internal/sim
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
