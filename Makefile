BIN := .venv/bin

.PHONY: setup test quick lint soak deb demo bench
.NOTPARALLEL:

setup:
	@scripts/setup

# The jobs are those of scripts/apt-packages.txt.
setup-%:
	@scripts/setup $*

# The build takes the CPU that the linters leave idle.
test: setup-test
	$(BIN)/python scripts/build_for_debian.py & $(MAKE) lint; linted=$$?; wait $$! && exit $$linted
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

quick: setup-test
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not (vm or soak)'

lint: setup-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/actionlint .github/workflows/*.yml
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python scripts/make_declarations.py --check
	$(BIN)/python scripts/lint_layers.py
	$(BIN)/python scripts/lint_module.py

soak: setup-soak
	$(BIN)/pytest -m soak
	$(BIN)/pytest --cpu Skylake-Server
	$(BIN)/pytest --cpu EPYC

deb: setup-deb
	packaging/build $(BIN)/python dist

demo: setup-demo
	$(BIN)/ubypass demo

bench: setup-bench
	$(BIN)/ubypass bench
