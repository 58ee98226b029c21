# Each goal sets up what it needs in .venv. Only Python 3.11 or later and make are required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A change to any of these calls for another install, which also recompiles the loops.
BUILD_INPUTS := pyproject.toml setup.py \
	$(shell grep -rlE --include='_*.py' --include='*.pxd' 'cython|cdef' perceptc trainer codegen targets)

.PHONY: demo test lint clean

demo: $(VENV)/.firmware
	$(BIN)/perceptc demo

test: $(VENV)/.dev
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n logical --maxprocesses 8 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv build dist perceptc.egg-info

$(VENV)/.firmware $(VENV)/.dev: $(VENV)/.%: $(BUILD_INPUTS) | $(BIN)/pip
	@echo "Installing perceptc[$*] into $(VENV). The first time, this takes a minute or two."
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("perceptc needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
