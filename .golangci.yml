version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - unconvert
    - unparam
  settings:
    # Only the switches and maps marked //exhaustive:enforce must name every member. Most others pick out a few on purpose.
    exhaustive:
      check: [switch, map]
      explicit-exhaustive-switch: true
      explicit-exhaustive-map: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
