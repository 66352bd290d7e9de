# Each target sets up what it needs in .venv. ARGS goes on to pytest or to the benchmark.

PYTHON ?= python3
VENV ?= .venv
PIP_ARGS ?=
RUN := $(VENV)/bin/python
# joblib, unlike pytest's "-n auto", honours a container's CPU limit.
CORES = $$($(RUN) -c "import joblib; print(joblib.cpu_count())")

.PHONY: demo test lint bench

demo: $(VENV)/installed
	@echo "The students in examples/students.csv are made up, by examples/make_students.py."
	mkdir -p build
	$(RUN) -m bosco fit examples/students.csv --target passed -o build/students.bosco --report build/students.html

test: $(VENV)/installed-test
	$(RUN) -m pytest -n $(CORES) --dist worksteal $(ARGS)

lint: $(VENV)/installed-dev
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

bench: $(VENV)/installed-bench
	$(RUN) -m benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS)

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	touch $@

$(VENV)/installed: pyproject.toml $(VENV)/created
	$(RUN) -m pip install --quiet $(PIP_ARGS) --editable .
	touch $@

$(VENV)/installed-%: pyproject.toml $(VENV)/created
	$(RUN) -m pip install --quiet $(PIP_ARGS) --editable ".[$*]"
	touch $@
