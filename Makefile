# Every target sets up what it needs in .venv. Only Python 3.11 or later, git and make are required.
PYTHON ?= python3
BIN := .venv/bin
TORCH ?= torch==2.13.0
# Two more than there are cores, since many tests wait for a server or a browser.
TEST_WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count() + 2, 12))')
# pip would compile on one core, and every package's own tests too. A few files are for other versions of Python.
COMPILE := $(BIN)/python -m compileall -qq -j0 -x '/tests/' .venv/lib || true

.PHONY: demo install test pytest lint benchmarks

demo: install
	$(BIN)/pirtrack demo

install: .venv/installed

test: .venv/installed-for-tests
	$(MAKE) --no-print-directory --jobs=2 lint pytest

# The tests start hundreds of processes, which must not each compile the package again.
pytest: .venv/installed-for-tests
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest -n $(TEST_WORKERS) --dist loadfile --no-loadscope-reorder -rs

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-for-tests
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	$(COMPILE)
	touch $@

.venv/installed-for-tests: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile '$(TORCH)' --editable '.[dev,train,cluster]'
	$(COMPILE)
	touch .venv/installed $@
