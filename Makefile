PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-launchers test-lowest lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/optsvc demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# Slurm and Ray look for other hosts, so they run in a network namespace with only loopback.
# Its second address is for Slurm: with 127.0.0.1 alone, getaddrinfo takes IPv4 to be absent.
test-launchers: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[ray,slurm]"
	unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && \
		exec $(BIN)/pytest tests/launchers $(TESTS)'

# Each lower bound in pyproject.toml becomes a pin. TESTS passes arguments to pytest.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	sed -nE 's/.*"([A-Za-z-]+)(\[[a-z]+\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml > .venv-lowest/pins.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/pins.txt --editable ".[dev,ray,slurm]"
	.venv-lowest/bin/pytest $(or $(TESTS),--numprocesses 2 --dist worksteal)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
