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
          files: ["**/internal/triage/**", "**/internal/catalog/**", "**/internal/model/**", "!$test"]
          deny:
            - { pkg: os, desc: the analysis does no I/O }
            - { pkg: io/fs, desc: the analysis does no I/O }
            - { pkg: net$, desc: the analysis does no I/O }
            - { pkg: net/http, desc: the analysis does no I/O }
            - { pkg: syscall, desc: the analysis does no I/O }
            - { pkg: github.com/Azure, desc: the analysis does no I/O }
        product:
          files: ["!**/internal/lab/**", "!$test"]
          deny:
            - { pkg: tftriage/internal/lab, desc: the lab is never linked into the product }
        # Imports point down the list in docs/architecture.md. Each rule below closes one layer to those under it.
        below-cli:
          files: ["**/internal/{tui,incident,report,ci,collect,casefile,terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/cli, desc: imports point down }]
        below-tui:
          files: ["**/internal/{incident,report,ci,collect,casefile,terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/tui, desc: imports point down }]
        below-incident:
          files: ["**/internal/{report,ci,collect,casefile,terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/incident, desc: imports point down }]
        below-report:
          files: ["**/internal/{ci,collect,casefile,terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/report, desc: imports point down }]
        below-ci:
          files: ["**/internal/{collect,casefile,terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/ci, desc: imports point down }]
        below-collect:
          files: ["**/internal/{casefile,terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/collect, desc: imports point down }]
        below-casefile:
          files: ["**/internal/{terraform,azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/casefile, desc: imports point down }]
        below-terraform:
          files: ["**/internal/{azure,triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/terraform, desc: imports point down }]
        below-azure:
          files: ["**/internal/{triage,redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/azure, desc: imports point down }]
        below-triage:
          files: ["**/internal/{redact,catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/triage, desc: imports point down }]
        below-redact:
          files: ["**/internal/{catalog,model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/redact, desc: imports point down }]
        below-catalog:
          files: ["**/internal/{model,base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/catalog, desc: imports point down }]
        below-model:
          files: ["**/internal/{base}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/model, desc: imports point down }]
        # A front end reaches a case only through incident, which masks all that it returns.
        front-ends:
          files: ["**/internal/{cli,tui}/**", "!$test"]
          deny:
            - { pkg: tftriage/internal/casefile, desc: go through incident }
            - { pkg: tftriage/internal/redact, desc: go through incident }
            - { pkg: tftriage/internal/terraform, desc: go through incident }
            - { pkg: tftriage/internal/azure, desc: go through incident }
            - { pkg: tftriage/internal/catalog/importgen, desc: go through incident }
            - { pkg: tftriage/internal/triage$, desc: go through incident }
            - { pkg: tftriage/internal/triage/plancheck, desc: go through incident }
        report:
          files: ["**/internal/report/**", "!$test"]
          deny:
            - { pkg: tftriage/internal/casefile, desc: report shows what it is given }
            - { pkg: tftriage/internal/redact, desc: report shows what it is given }
            - { pkg: tftriage/internal/triage$, desc: report shows what it is given }
            - { pkg: tftriage/internal/triage/plancheck, desc: report shows what it is given }
        # Inside triage: facts, then rules, safety, recovery and wording.
        before-rules:
          files: ["**/internal/triage/{plancheck,facts}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/triage/rules, desc: a stage reads only the stages before it }]
        before-safety:
          files: ["**/internal/triage/{plancheck,facts,rules}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/triage/safety, desc: a stage reads only the stages before it }]
        before-recovery:
          files: ["**/internal/triage/{plancheck,facts,rules,safety}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/triage/recovery, desc: a stage reads only the stages before it }]
        before-wording:
          files: ["**/internal/triage/{plancheck,facts,rules,safety,recovery}/**", "!$test"]
          deny: [{ pkg: tftriage/internal/triage/wording, desc: a stage reads only the stages before it }]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/(triage|catalog|model)/

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tftriage]
