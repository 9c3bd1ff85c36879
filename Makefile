PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint lock

serve: .venv/.runtime
	$(BIN)/limen serve $(ARGS)

# The tests start hundreds of processes, which would otherwise each compile the same code.
test: .venv/.dev
	$(BIN)/python -m compileall -q app core limen migrations testbed
	$(BIN)/python -c 'from limen_core.warm_up import warm_up; warm_up()'
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Add ARGS=--upgrade to move every pin forward.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	@touch $@

.venv/.dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	@touch $@ .venv/.runtime
