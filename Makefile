PYTHON ?= $(firstword $(foreach v,3.13 3.12 3.11 3.14 3,$(shell python$(v) -c 'import sys; sys.version_info >= (3, 11) and print(sys.executable)' 2>/dev/null)))
BIN := .venv/bin
CHAOS := $(BIN)/htcondor-chaos
POOL ?= default
FROM ?= default
TO ?= next
PYTEST := $(BIN)/pytest -n 3 --dist loadgroup

# EXP may name a case, such as kill_execute[dag]; its brackets are not the shell's.
.SHELLFLAGS := -f -c
.NOTPARALLEL:
.PHONY: docs chaos upgrade nightly test test-all test-kubernetes test-vm test-windows lint bench tools packages

chaos: .venv/installed
	$(CHAOS) run $(or $(EXP),baseline) --pool $(POOL) $(ARGS)

upgrade: .venv/installed
	$(CHAOS) upgrade --from $(FROM) --to $(TO) $(EXP) $(ARGS)

nightly: .venv/installed
	$(CHAOS) nightly $(EXP) --pool $(POOL) $(ARGS)

test: tools
	$(PYTEST) -m 'not matrix' $(ARGS)

test-all: MORE_PACKAGES := podman netavark
test-all: tools
	$(PYTEST) $(ARGS)

test-kubernetes: .venv/installed-dev
	sh tests/kubernetes/get_kubernetes.sh
	$(BIN)/pip install --quiet --editable '.[kubernetes]'
	CI=1 CHAOS_TEST_KUBERNETES=1 $(BIN)/pytest -v --durations 0 --durations-min 5 tests/kubernetes $(ARGS)

test-vm: .venv/installed-dev
	CI=1 CHAOS_TEST_VM=1 $(BIN)/pytest -v --durations 0 --durations-min 5 tests/vm $(ARGS)

test-windows: .venv/installed
	@test '$(origin POOL)' != file || { echo 'Name the pool file of your Windows VM: make test-windows POOL=FILE'; exit 2; }
	$(BIN)/python -m tests.hosts.windows.acceptance $(POOL) $(ARGS)

docs: .venv/installed-dev
	$(BIN)/python docs/generate.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m bench $(ARGS)

# The packages come first, since the virtual environment may need one of them.
tools: packages .venv/installed-dev
	sh tests/hosts/windows/get_powershell.sh
	$(BIN)/python -m tests.images

packages:
	sh tests/get_packages.sh $(MORE_PACKAGES)

$(BIN)/pip:
	@test -n '$(PYTHON)' || { echo 'htcondor-chaos needs Python 3.11 or newer. Install it, or set PYTHON=.'; exit 2; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q chaos
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
