LINT_VERSION := 2.12.2
LINT := .cache/golangci-lint-$(LINT_VERSION)/bin/golangci-lint

.PHONY: build test lint cross interop real-model bench soak fuzz clean

build:
	CGO_ENABLED=0 go build -trimpath -o tamis ./cmd/tamis

test:
	go test ./...

# The shared cache would report files under the paths of other checkouts.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint
lint: $(LINT)
	go mod tidy -diff
	for module in $$(git ls-files '*go.mod'); do \
		(cd $$(dirname $$module) && go vet ./... && $(CURDIR)/$(LINT) run --config $(CURDIR)/.golangci.yml ./...) || exit; \
	done
	interop/lint

# The packages with code for each platform. CROSS=./... builds everything, which takes minutes.
CROSS := ./internal/gate/internal/upstream ./internal/netguard ./internal/safefile
cross:
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l' $(CROSS)
	GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l' $(CROSS)

# Real SDKs, servers, PostgreSQL and the conformance suite, installed under .cache.
interop:
	interop/run

real-model:
	interop/realmodel/run

# BENCH=-wide times every door and command; see docs/performance.md.
bench: build
	go run ./bench $(BENCH)

soak:
	interop/faults/soak

fuzz:
	interop/fuzz $(FUZZ_TIME)

clean:
	rm -rf tamis .cache dist

$(LINT):
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D:/bin=) --channel conda-forge golangci-lint=$(LINT_VERSION)
