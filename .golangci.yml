version: "2"

run:
  build-tags: [e2e]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 30
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep)$
          msg: the analysis is a pure function of a case, and has no clock
    depguard:
      rules:
        pure:
          files:
            - "**/internal/cause/*.go"
            - "**/internal/drift/*.go"
            - "**/internal/importgen/*.go"
            - "**/internal/model/*.go"
            - "**/internal/planreview/*.go"
            - "**/internal/resid/*.go"
            - "**/internal/triage/*.go"
            - "!$test"
          deny:
            - { pkg: os, desc: the analysis does no I/O }
            - { pkg: io/fs, desc: the analysis does no I/O }
            - { pkg: net$, desc: the analysis does no I/O }
            - { pkg: net/http, desc: the analysis does no I/O }
            - { pkg: syscall, desc: the analysis does no I/O }
            - { pkg: github.com/Azure, desc: the analysis does no I/O }
            - { pkg: tftriage/internal/azure, desc: the analysis reads only the model }
            - { pkg: tftriage/internal/collect, desc: the analysis reads only the model }
            - { pkg: tftriage/internal/evidence, desc: the analysis reads only the model }
            - { pkg: tftriage/internal/terraform, desc: the analysis reads only the model }
        product:
          files:
            - "!**/internal/lab/**"
            - "!**/internal/e2e/**"
            - "!$test"
          deny:
            - { pkg: tftriage/internal/lab, desc: the stand-in is never linked into the product }
        screens:
          files:
            - "**/internal/tui/*.go"
            - "!$test"
          deny:
            - { pkg: tftriage/internal/triage, desc: the TUI holds no decision logic }
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/(cause|drift|importgen|model|planreview|resid|triage)/[^/]*\.go

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tftriage]
