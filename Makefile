PYTHON ?= python3
BIN := .venv/bin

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
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.installed
