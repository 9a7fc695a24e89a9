# Needs Python 3.11+, Node 20+ and make. Every target sets up what it needs.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --dist loadfile
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
unexport PYTHONDONTWRITEBYTECODE
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION := 20

.PHONY: demo test test-slow bench faults lint install e2e-endpoint e2e-localstack e2e-aws pins

demo: install
	$(BIN)/factbus demo

test: install
	$(PYTEST) -n 2 -m "not slow"

# One more process than cores, as these spend much of their time waiting.
test-slow: install
	$(PYTEST) -n 3 -m slow

# All of them, or some: make bench ONLY="throughput cost"
bench: install
	$(BIN)/python -m benchmarks $(ONLY)

# The long runs of the fault suite.
faults: install
	$(BIN)/python -m tests.faults

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

.venv/.installed: pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "factbus needs Python 3.11 or later: name one, as in make PYTHON=python3.13")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --constraint requirements/dev.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --requirement requirements/dev.txt --editable .
	touch $@

# The end-to-end tests against an emulator that is already running. Each stack gets a stage of its own.
ENDPOINT ?= http://127.0.0.1:4566
e2e-endpoint: install
	FACTBUS_TEST_ENDPOINT=$(ENDPOINT) $(BIN)/pytest tests/e2e -m "not slow"

# LocalStack's functions run in containers, which reach the tests' receiver through Docker's bridge.
BRIDGE ?= $(if $(filter Linux,$(shell uname)),172.17.0.1,127.0.0.1)
e2e-localstack:
	docker compose up --wait
	FACTBUS_TEST_LISTEN=$(BRIDGE):8787 FACTBUS_TEST_RECEIVER_URL=http://host.docker.internal:8787 $(MAKE) e2e-endpoint

# Against your own account. RECEIVER_URL is a public URL that leads to 127.0.0.1:8787, such as a tunnel's.
ON_AWS = FACTBUS_TEST_ENDPOINT=aws FACTBUS_TEST_LISTEN=127.0.0.1:8787 FACTBUS_TEST_RECEIVER_URL=$(RECEIVER_URL)
e2e-aws: install
	@test -n "$(RECEIVER_URL)" || { echo "Set RECEIVER_URL: see docs/deploying.md" >&2; exit 1; }
	$(ON_AWS) $(BIN)/pytest --timeout 3600 tests/e2e -m "not slow"
	$(ON_AWS) $(BIN)/pytest --timeout 3600 tests/e2e/test_deploying.py -m slow

# After a change to pyproject.toml's dependencies. `make pins UPGRADE=--upgrade` takes new versions.
pins:
	$(COMPILE) $(UPGRADE) pyproject.toml --extra dev --output-file requirements/dev.txt
	$(COMPILE) $(UPGRADE) --group functions --constraint requirements/dev.txt --output-file requirements/functions.txt
	$(COMPILE) $(UPGRADE) --group emulator --output-file requirements/emulator.txt
