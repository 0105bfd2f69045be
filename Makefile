PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run test lint bench openapi pins

run: .venv/.runtime
	$(BIN)/whytree serve

# `make test TIER=unit` runs one tier.
test: .venv/.test
	$(BIN)/pytest tests/$(TIER)

lint: .venv/.test node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# `make bench ONLY=fitting` runs one part.
bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

openapi: .venv/.runtime
	$(BIN)/python -m whytree.server.api.openapi openapi

# Moves every pinned version to the newest that pyproject.toml allows.
pins: .venv/.test
	$(BIN)/uv pip compile pyproject.toml --all-extras --upgrade --no-header --no-annotate -qo constraints.txt

node_modules/.installed: package-lock.json
	npm ci --silent
	touch $@

.venv/.runtime .venv/.test .venv/.bench: .venv/.%: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".$(if $(filter runtime,$*),,[$*])"
	touch $@
