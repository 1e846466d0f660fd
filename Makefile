# Each target first sets up a virtual environment in .venv. For example:
#   make replicate CONFIG=available ARGS="--set sweep.runs=5"
PYTHON ?= python3
CONFIG ?= demo
ARGS ?=
BIN := .venv/bin
STEPS := replicate ingest sweep classify compress stats report

.PHONY: $(STEPS) test lint regress reference bench
.DEFAULT_GOAL := replicate

$(STEPS): .venv/.run
	$(BIN)/nmfx $@ "$(CONFIG)" $(ARGS)

# Two test processes with a BLAS thread each are quicker than one with two.
test: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# From an empty folder, as stored runs would hide a change in the code.
regress: .venv/.run
	rm -rf results/regress
	$(BIN)/nmfx replicate demo --out results/regress
	$(BIN)/nmfx check results/regress --against results/reference/demo

# After a change that is meant to alter the demo's numbers.
reference: .venv/.run
	rm -rf results/regress results/reference/demo
	$(BIN)/nmfx replicate demo --out results/regress
	mkdir -p results/reference/demo/tables
	cp results/regress/tables/*.csv results/reference/demo/tables

# Rewrites the table in docs/performance.md. ARGS names the jobs: make bench ARGS="topics imf"
bench: .venv-bench/.peers
	.venv-bench/bin/python -m benchmarks $(ARGS)

# The peers stay out of .venv, so that no test can lean on one. The folder tells git to ignore it.
.venv-bench/.peers: pyproject.toml benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-bench
	echo '*' > .venv-bench/.gitignore
	.venv-bench/bin/pip install --quiet --editable . --requirement benchmarks/peers/requirements.txt
	touch $@

.venv/.run: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.run
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
