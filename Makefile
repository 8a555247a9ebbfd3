PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
# Quicker than pip's own byte-compiling, which uses one core and includes the libraries' tests.
PRECOMPILE := $(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib dtree || true

.PHONY: run test kernels test-slurm test-databases lint bench messages pins

run: .venv/run
	$(BIN)/dtree run config/config.yaml

test: .venv/run
	$(MAKE) --jobs 2 --no-print-directory .venv/dev kernels
	$(BIN)/pytest --numprocesses auto --dist worksteal

# Once, and not in each process of the tests.
kernels: .venv/run
	$(BIN)/python -c "from dtree.learn.compiled import compile_kernels; compile_kernels()"

# Starts and stops a one-node cluster. Needs root, and Debian's slurm-wlm, munge and iproute2.
test-slurm: .venv/dev .venv/slurm
	tests/cluster/with-slurm $(BIN)/pytest tests/cluster/on_slurm.py

# Starts and stops both servers, on private sockets. Needs Debian's postgresql and mariadb-server.
test-databases: .venv/dev .venv/databases
	$(BIN)/pytest tests/export/test_dialects.py tests/export/on_servers.py

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint --dry-run

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

# Adds the source's new messages to each catalogue in dtree/locale/, and drops those that are gone.
messages: .venv/run
	$(BIN)/pybabel -q extract -k tr -k Message --no-location -o .venv/messages.pot dtree
	$(BIN)/pybabel -q update -i .venv/messages.pot -d dtree/locale -w 100 --ignore-obsolete --ignore-pot-creation-date

# Rewrites requirements/ from pyproject.toml. Needs uv.
PIN := uv pip compile --quiet --no-header --no-annotate --python-version 3.11
pins:
	$(PIN) pyproject.toml -o requirements/run.txt
	$(PIN) -c requirements/run.txt --group dev -o requirements/dev.txt
	$(PIN) -c requirements/run.txt --group databases -o requirements/databases.txt
	$(PIN) -c requirements/run.txt --group bench -o requirements/bench.txt
	$(PIN) -c requirements/run.txt pyproject.toml --extra slurm | grep -vxFf requirements/run.txt > requirements/slurm.txt

.venv/run: requirements/run.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) -r $< -e .
	$(PRECOMPILE)
	touch $@

.venv/%: requirements/%.txt .venv/run
	$(INSTALL) -r $<
	$(PRECOMPILE)
	touch $@
