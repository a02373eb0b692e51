commit := $(shell git rev-parse --short=12 HEAD 2>/dev/null)
stamp := github.com/hookcanary/hookcanary/internal/platform/build
ldflags := -X $(stamp).commit=$(commit) -X $(stamp).date=$(shell git log -1 --format=%cI 2>/dev/null)

.PHONY: run check setup build dist lint test-setup test test-full mutate bench

run: setup build
	@bin/hookcanary run $(ARGS)

check: setup build
	@bin/hookcanary check "$(or $(DIR),examples/repository)" $(ARGS)

setup:
	@scripts/setup.sh

build:
	@go build -ldflags '$(ldflags)' -o bin/hookcanary ./cmd/hookcanary

dist:
	@scripts/dist.sh '$(ldflags)' $(commit)

lint:
	@scripts/lint.sh

test-setup: setup
	@scripts/test-setup.sh

test: test-setup
	go test -parallel 3 -timeout 24m ./...

test-full: test-setup
	go test -tags full -parallel 3 -timeout 180m ./...

mutate:
	@scripts/mutate.sh $(ARGS)

bench: setup build
	@go run ./tools/bench $(ARGS) bin/hookcanary
