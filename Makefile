PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup models run test test-quick test-deployment check bench schema pictures
setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Scrubjay needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	@$(BIN)/python -m compileall -q bot migrations storage workers
	@touch $@

models: setup
	$(BIN)/scrubjay models

run: setup
	@exec $(BIN)/scrubjay run

test: models
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

test-quick: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m 'quick and not deployment'

test-deployment: models
	$(BIN)/pytest -m deployment

check: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: models
	$(BIN)/python -m tests.benchmarks $(ONLY)

schema: setup
	$(BIN)/python -m tests.schema

pictures: setup
	$(BIN)/python -m tests.pictures
