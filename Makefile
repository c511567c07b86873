# Each target makes the virtual environment that it needs. The README has the plain pip lines.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# CuPy has a package for each major version of CUDA, so ask the driver which it supports.
CUDA ?= $(shell nvidia-smi 2>/dev/null | grep -q 'CUDA Version: 13' && echo 13 || echo 12)

.PHONY: demo test lint benchmark gpu
.PRECIOUS: $(VENV)/has-%

demo: $(VENV)/has-minivhred
	$(BIN)/minivhred demo

test: $(VENV)/has-test
	$(BIN)/python -m pytest

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/has-benchmark
	$(BIN)/python -m benchmarks.speed

gpu: $(VENV)/has-test $(VENV)/has-benchmark $(VENV)/has-cuda$(CUDA)
	$(BIN)/minivhred gradcheck --device cuda
	$(BIN)/python -m pytest -m cuda
	$(BIN)/python -m benchmarks.speed --device cuda

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-minivhred: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
