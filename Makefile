# `make demo` and `make test` set up all that they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find src/torquelab/physics/native -type f)

ifneq ($(wildcard $(addsuffix /share/pinocchio,$(subst :, ,$(AMENT_PREFIX_PATH)))),)
# ROS has Pinocchio, so build on the system's packages as the nodes do, and keep their NumPy.
BASE := ros
VENV_OPTIONS := --system-site-packages
KEEP := numpy==$(shell $(PYTHON) -c 'import numpy; print(numpy.__version__)')
else
# pip's Pinocchio brings its own NumPy, under which neither apt's packages nor ROS's would load.
BASE := pip
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH PYTHONPATH
ifdef ROS_DISTRO
unexport LD_LIBRARY_PATH
endif
endif

.PHONY: demo test lint bench

demo: .venv/product
	$(BIN)/torquelab run ur5e_sine --controller pd --controller pd_gravity --controller computed_torque

test: .venv/tests
	$(BIN)/python -m pytest -n 2 $(TESTS)

lint: .venv/linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tests
	$(BIN)/python bench $(BENCHMARKS)

.venv/on-$(BASE):
	$(PYTHON) -m venv --clear $(VENV_OPTIONS) .venv
	touch $@

.venv/product: .venv/on-$(BASE) setup.py package.xml $(NATIVE)
	$(BIN)/pip install --quiet --editable . $(KEEP)
	touch $@

.venv/tests: .venv/product requirements-ros.txt
	$(BIN)/pip install --quiet --editable '.[test,gym,mjcf,policy,sweep,view]' $(KEEP)
ifeq ($(BASE) $(shell uname -sm),pip Linux x86_64)
	$(BIN)/pip install --quiet -r requirements-ros.txt || echo 'rclpy has no wheels for this Python.'
endif
	touch $@

.venv/linters: .venv/tests
	$(BIN)/pip install --quiet ruff==0.17.8 mypy==2.5.0 import-linter
	touch $@
