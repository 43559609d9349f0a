PYTHON ?= python3
BIN := .venv/bin
PACKAGES := arena teachers students curriculum training tools

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/tutelage train

test: lint
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev build/typed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml pins.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint pins.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint pins.txt --editable ".[dev]"
	touch $@

# mypy only checks imports between the folders when it sees them under their namespace.
build/typed:
	mkdir -p $@/tutelage
	$(foreach package,$(PACKAGES),ln -s ../../../$(package) $@/tutelage/$(package);)
