PYTHON ?= python3
BIN := .venv/bin
# uv installs several times faster than pip, but leaves out the bytecode unless asked.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
SERVERS ?= .servers
SERVER_PACKAGES := postgresql=18 minio-server mailpit caddy docker-compose age geckodriver
CORPORA ?= $(wildcard ../shared/corpora/*/manifest.csv)
NODE_MODULES := node_modules/.package-lock.json

export PATH := $(abspath $(SERVERS))/bin:$(PATH)

.PHONY: help demo test test-all test-browser test-served test-others lint lint-pages model benchmark faults image servers constraints

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile

demo: .venv/.base ## Serve a demonstration clinic on port 8000
	-$(BIN)/voxscreen fetch-encoder
	$(BIN)/voxscreen demo $(ARGS)

TESTING := .venv/.test $(if $(shell command -v npm),$(NODE_MODULES))
PYTEST := $(BIN)/pytest -ra
IN_PARALLEL := --numprocesses=2 --dist=loadfile --no-loadscope-reorder

test: $(TESTING) ## Run the quick tests; those that need a missing server or Node.js are skipped
	-$(BIN)/voxscreen fetch-encoder
	$(PYTEST) $(IN_PARALLEL) -m 'not slow' $(ARGS)

# Each kind has processes of its own, since every process keeps the deployments that it has started.
test-all: $(TESTING) ## Run the slow tests too: the pages, the compose shape, faults, upgrades and the corpora
	-$(BIN)/voxscreen fetch-encoder
	$(MAKE) --no-print-directory --jobs=3 --keep-going --output-sync test-browser test-served test-others

test-browser test-served: test-%:
	$(PYTEST) -m $* $(ARGS)

test-others:
	$(PYTEST) $(IN_PARALLEL) -m 'not browser and not served' $(ARGS)

lint: .venv/.test .venv/.lint lint-pages ## Check the code and everything in infra/; needs `make servers` and promtool
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint infra/Dockerfile
	docker-compose --profile '*' config --quiet
	docker-compose --env-file infra/aws/example.env config --quiet
	state=$$(mktemp -d) && trap 'rm -r "$$state"' EXIT && XDG_DATA_HOME=$$state caddy validate --config infra/Caddyfile
	$(BIN)/cfn-lint infra/aws/stack.yml
	promtool check config infra/prometheus/prometheus.yml
	promtool test rules tests/infra/alerts.yml

lint-pages: .venv/.test $(NODE_MODULES) ## Lint the JavaScript, and check its types against the API; needs Node.js 20
	npm run --silent lint
	$(BIN)/python -m tests.gateway.web.generate build/pages
	npm run --silent types

model: .venv/.train ## Refit the bundled model on the corpora
	$(BIN)/voxscreen fetch-encoder
	$(BIN)/voxscreen train $(or $(CORPORA),$(error no manifests: set CORPORA)) --out services/voxscreen/screening/bundled.npz

benchmark: .venv/.test .venv/.benchmark ## Time voxscreen beside its peers
	$(BIN)/python -m benchmarks $(ARGS)

faults: .venv/.test ## The full fault run in both shapes; needs `make servers`
	$(BIN)/pytest -s -ra tests/faults/full_run.py $(ARGS)

image: .venv/.test ## Build the image with no Docker engine, and screen an upload in it; needs root, buildah, debootstrap
	infra/build-image.sh
	$(BIN)/pytest -ra tests/infra/in_image.py $(ARGS)

servers: ## Install PostgreSQL, MinIO, Mailpit, Caddy, Compose, age and geckodriver for the tests; needs micromamba
	micromamba create --yes --quiet --prefix $(abspath $(SERVERS)) --override-channels --channel conda-forge $(SERVER_PACKAGES)

constraints: $(BIN)/uv ## Pin every dependency in constraints.txt; ARGS=--upgrade moves the pins
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command 'make constraints' --output-file constraints.txt $(ARGS) pyproject.toml

$(NODE_MODULES): package.json package-lock.json
	npm ci --loglevel error

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "voxscreen needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.benchmark .venv/.train: .venv/.%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --constraint constraints.txt --editable '.[$*]'
	@touch $@
