BIN := .venv/bin
TWO_AT_ONCE := --numprocesses 2 --dist loadgroup
SOAK := $(BIN)/pytest --resume=.soak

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
	$(BIN)/pytest $(TWO_AT_ONCE)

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

# The last step is `make test` on another release, which needs both CPUs.
soak: setup-soak
	$(SOAK) $(TWO_AT_ONCE) --cpu Skylake-Server
	$(SOAK) $(TWO_AT_ONCE) --cpu EPYC
	$(SOAK) $(TWO_AT_ONCE) --no-loadscope-reorder -m 'soak and not runs_all_tests'
	$(SOAK) -m runs_all_tests
	rm -r .soak

deb: setup-deb
	packaging/build $(BIN)/python dist

demo: setup-demo
	$(BIN)/ubypass demo

bench: setup-bench
	$(BIN)/ubypass bench
