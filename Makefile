PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
# One more than two cores, since many tests wait for a server.
PROCESSES ?= 3
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: setup up demo ollama reference-model images-local bundle upgrade repair restore check-isolation test test-stack test-full lint typecheck lock reference wheel

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Install it, or name it with PYTHON=path." >&2; exit 1; }
	@# Debian's Python may lack ensurepip; its own pip can then fill the environment.
	@$(PYTHON) -m venv .venv >/dev/null 2>&1 \
		|| { $(PYTHON) -m venv --without-pip .venv && $(PYTHON) -m pip --python $(BIN)/python install --quiet pip; } \
		|| { echo "This Python has neither venv nor pip. On Debian or Ubuntu: apt install python3-venv" >&2; exit 1; }
	@# The lock is complete. Left to resolve, an older pip looks past it for a package that is asked for with an extra.
	$(PIP) --require-hashes --no-deps -r requirements.lock
	$(PIP) --no-deps --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q core services
	@$(BIN)/stillhouse fetch || echo "Run $(BIN)/stillhouse fetch when there is a connection." >&2
	@touch $@

up:
	@sh deploy/up.sh

demo: setup
	@$(BIN)/python -m deploy.demo $(if $(filter-out 0,$(SMALL)),--small) $(if $(EPISODES),--episodes "$(EPISODES)")

ollama: setup
	@$(BIN)/python -m deploy.local_ollama

reference-model: setup
	@$(BIN)/python -m deploy.small_models

images-local: setup
	@$(BIN)/python -m deploy.local_images

bundle:
	@sh deploy/bundle.sh $(if $(OUT),"$(OUT)")

# For Compose if ./home is its home, and otherwise for the home that the command would open.
upgrade:
ifneq ($(wildcard home/.manifest.json),)
	@sh deploy/keep.sh upgrade
else
	@$(MAKE) --no-print-directory setup
	$(BIN)/stillhouse backup
	$(BIN)/stillhouse verify
endif

repair:
	@sh deploy/keep.sh repair

restore:
	@sh deploy/keep.sh restore "$(FILE)"

check-isolation:
	@python3 deploy/isolation.py

# The tests' homes go in memory if there is room: syncing them to disk is slow, above all while Docker writes.
test: setup
	TMPDIR=$(shell df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 && $$4 > 2000000 { print $$6 }' | grep . || echo "$${TMPDIR:-/tmp}") \
		$(BIN)/pytest -n $(PROCESSES) --dist worksteal

test-stack: setup
	$(BIN)/pytest -m "stack and not slow"

test-full: setup
	$(BIN)/pytest -m "stack or not stack"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

typecheck: setup
	$(BIN)/mypy

lock:
	$(LOCK) pyproject.toml --all-extras --group dev --output-file requirements.lock
	$(LOCK) pyproject.toml --all-extras --constraint requirements.lock --output-file deploy/core.lock
	$(LOCK) --group adapter --constraint requirements.lock --output-file deploy/adapter.lock

reference: setup
	$(BIN)/python -m deploy.reference

wheel: setup
	$(BIN)/python -m hatchling build --target wheel
