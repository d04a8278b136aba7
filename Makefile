# The pinned programs that .ci/install-tools installs. Only lint and the lab need them.
TFTRIAGE_TOOLS ?= $(HOME)/.cache/tftriage-tools
export TFTRIAGE_TOOLS
TOOLS := $(TFTRIAGE_TOOLS)/current

.PHONY: build demo test vet lint tools e2e record ids sweep bench screenshot completions release

build:
	go build -o bin/ ./cmd/tftriage

demo: build
	bin/tftriage demo --text

test:
	go test ./...

vet:
	go vet -tags e2e ./...
	GOOS=windows go vet ./cmd/...
	GOOS=darwin go vet ./cmd/...

# The linter's cache holds absolute paths, so a cache shared between checkouts reports on another's files.
lint: tools
	PATH="$(TOOLS)/bin:$$PATH" GOLANGCI_LINT_CACHE="$(CURDIR)/bin/.lint-cache" golangci-lint run ./...

tools:
	bash .ci/install-tools

# An apply is mostly waiting, so more tests run at once than there are cores.
e2e: tools
	go test -tags e2e -count=1 -parallel 8 -timeout 70m ./internal/lab/e2e ./internal/lab/bench $(ARGS)

record: tools
	go run ./internal/lab/cmd/record $(ARGS)

ids: tools
	go run ./internal/lab/gen/ids -plugins $(TOOLS)/plugins -o internal/catalog/resid/table/azurerm.tsv -docs docs/imports.md

sweep: tools
	go run ./internal/lab/cmd/sweep $(ARGS)

bench: tools
	go test -run '^$$' -bench PeakMemory -benchtime 1x -timeout 60m ./internal/incident/explain -log-mb $(or $(LOG_MB),50)
	go test -run '^$$' -bench KeyPress -benchtime 200x ./internal/tui
	go test -tags e2e -run '^$$' -bench . -benchtime 1x -timeout 60m -v ./internal/lab/bench

screenshot: build
	go run ./internal/lab/gen/screenshot -o docs/img/session.svg -wait 'Do this next' -columns 104 -rows 32 -- bin/tftriage demo

completions: build
	mkdir -p bin/completions
	for shell in bash zsh fish powershell; do bin/tftriage completion $$shell > bin/completions/tftriage.$$shell; done

# Archives for Linux, macOS and Windows, in dist/. `goreleaser release` publishes a tag's.
release: tools
	PATH="$(TOOLS)/bin:$$PATH" goreleaser release --snapshot --clean
