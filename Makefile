PYTHON ?= python3
BIN := .venv/bin

.PHONY: install setup models run test test-quick test-deployment check bench schema catalogue pictures
setup: .venv/installed
install: .venv/runnable

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) install.py dev
	@touch $@ .venv/runnable

.venv/runnable: pyproject.toml constraints.txt
	@$(PYTHON) install.py
	@touch $@

models: setup
	$(BIN)/scrubjay models

run: install
	@exec $(BIN)/scrubjay run

test: models
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

test-quick: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m 'quick and not deployment'

test-deployment: models
	-test -x /usr/sbin/dovecot || { apt-get update && apt-get install --yes --no-install-recommends dovecot-imapd; }
	-command -v npm || { apt-get update && apt-get install --yes --no-install-recommends npm; }
	$(BIN)/pytest -m deployment

check: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy install.py
	$(BIN)/lint-imports

bench: models
	$(BIN)/python -m tests.benchmarks $(ONLY)

schema: setup
	$(BIN)/python -m tests.schema

catalogue: setup
	$(BIN)/python -m tests.catalogue

pictures: setup
	$(BIN)/python -m tests.pictures
