version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, forbidigo, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|os\.Stdout)$
          msg: terminal.Out keeps the error
    misspell:
      ignore-rules: [dissallow, disalow]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: cmd/doorstep/
      - linters: [forbidigo]
        path: cmd/doorstep/terminal/output.go
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
