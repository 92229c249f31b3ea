PYTHON ?= python3
BIN := .venv/bin
# An editable install compiles nothing, and Python may have been told not to save what it compiles.
COMPILE := @$(BIN)/python -m compileall -q api cli rewrites semantics validator

.PHONY: demo test lint gate

demo: .venv/.installed
	$(BIN)/foldproof check examples/fold.mlir
	$(BIN)/foldproof check examples/divu.mlir; test $$? -eq 1

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto -rs

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

gate: .venv/.installed
	$(BIN)/foldproof prove corpus --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	$(COMPILE)
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(COMPILE)
	@touch $@ .venv/.installed
