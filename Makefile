PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup demo test test-live lint bench constraints

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@

demo: setup
	$(BIN)/threatres demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Many tests start the command, which would compile the package each time where Python keeps no bytecode.
# Some tests mostly wait, so there is one more worker than the two cores of a small machine.
test: lint
	$(BIN)/python -m compileall -q threatres
	$(BIN)/pytest -n 3 --dist worksteal

# Contacts the real services, so nothing runs it but a maintainer.
SETTINGS ?= live_tests/threatres.toml
test-live: setup
	LIVE_SETTINGS=$(SETTINGS) $(BIN)/pytest live_tests -ra

bench: setup
	$(BIN)/python -m benchmarks

constraints:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o constraints.txt
