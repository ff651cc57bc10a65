PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOCK := uv pip compile --quiet --universal --generate-hashes --python-version 3.11 \
	--custom-compile-command "make lock" pyproject.toml

# Or every server that the tests start would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow lint bench lock

run: $(VENV)/run.installed
	ARTIFACTBRIDGE_DATA_DIR="$${ARTIFACTBRIDGE_DATA_DIR:-.data}" $(BIN)/artifactbridge serve --demo $(ARGS)

test: $(VENV)/dev.installed
	$(BIN)/pytest -n 2 -m "not slow" -ra $(ARGS)

test-slow: $(VENV)/dev.installed
	$(BIN)/pytest -m slow -ra $(ARGS)

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

bench: $(VENV)/dev.installed
	$(BIN)/python -m benchmarks $(ARGS)

lock:
	$(LOCK) -o requirements/run.txt
	$(LOCK) -o requirements/dev.txt --extra dev -c requirements/run.txt

$(VENV)/%.installed: requirements/%.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ArtifactBridge needs Python 3.11 or newer: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-deps --require-hashes -r $<
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
