PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint bench pins

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

# Rewrites requirements/ from pyproject.toml. Needs uv.
PIN := uv pip compile --quiet --no-header --no-annotate --python-version 3.11
pins:
	$(PIN) pyproject.toml -o requirements/run.txt
	$(PIN) -c requirements/run.txt --group dev -o requirements/dev.txt
	$(PIN) -c requirements/run.txt --group bench -o requirements/bench.txt

.venv/run: requirements/run.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) -r $< -e .
	touch $@

.venv/%: requirements/%.txt .venv/run
	$(INSTALL) -r $<
	touch $@
