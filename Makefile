# Needs only Python 3.11 or later. Each target makes the virtual environment that it runs in.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

# Without bytecode, every process would translate pairc and the tests again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint clean

demo: $(VENV)/.with-firmware
	$(BIN)/pairc compile pairing -o build
	$(BIN)/pairc run build/pairing.pimg p=generator q=generator
	$(BIN)/pairc firmware build programs/examples/beacon.c --protocol drand -o build/beacon.elf
	$(BIN)/pairc firmware run build/beacon.elf

test: $(VENV)/.with-everything
	$(PYTEST) -m 'not slow'
	@echo 'The tests marked `slow` were left out: `make test-slow` runs them.'

test-slow: $(VENV)/.with-everything
	$(PYTEST) -m slow

# mypy and import-linter see the folders under their installed names only in a strict editable install, which lists
# the files as they were when it was made. So it is made anew, and in a place of its own.
lint: $(VENV)/.with-everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint build/__editable__.*
	$(BIN)/pip install -q --no-deps --ignore-installed --prefix build/lint -e . --config-settings editable_mode=strict
	cd build/__editable__.* && $(abspath $(BIN))/mypy --config-file $(CURDIR)/pyproject.toml --cache-dir $(CURDIR)/.mypy_cache -p pairc
	cd build/__editable__.* && $(abspath $(BIN))/lint-imports --config $(CURDIR)/pyproject.toml --no-cache

clean:
	rm -rf build $(VENV)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-firmware: setup.cfg | $(BIN)/pip
	$(BIN)/pip install -q -e '.[firmware]'
	touch $@

$(VENV)/.with-everything: setup.cfg | $(BIN)/pip
	$(BIN)/pip install -q -e '.[firmware,analysis,hardware,editor,cluster,test,lint]'
	touch $@
