# `make demo` and `make test` set up all that they need, in .venv.
PYTHON ?= python3
BIN := .venv/bin
CHECKED := $(CURDIR)/.checked
SANITIZED ?= test/physics test/python/test_threads.py
printed = $$($(BIN)/python -c 'import pybind11, sysconfig; print($(1))')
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

.PHONY: demo test lint sanitize bench

demo: .venv/product
	$(BIN)/torquelab run ur5e_sine --controller pd --controller pd_gravity --controller computed_torque

test: .venv/tests
	$(BIN)/python -m pytest -n 2 $(TESTS)

lint: .venv/linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The engine's tests, on a copy of the package whose module has assertions and sanitizers.
# Those in C++ need doctest's header, which Debian has as doctest-dev.
sanitize: .venv/headers
	rm -rf $(CHECKED)/torquelab && mkdir -p $(CHECKED) && cp -r src/torquelab $(CHECKED)
	rm $(CHECKED)/torquelab/physics/_native.*
	$(BIN)/cmake -S src/torquelab/physics/native -B $(CHECKED)/cmake --log-level=ERROR -DCHECKED=ON \
	  -DCMAKE_PREFIX_PATH=$(call printed,sysconfig.get_path("purelib"))/cmeel.prefix \
	  -DHEADERS="$(call printed,sysconfig.get_path("include"));$(call printed,pybind11.get_include())" \
	  -DOUTPUT=$(CHECKED)/torquelab/physics/_native.so
	$(BIN)/cmake --build $(CHECKED)/cmake --parallel 2
	$(CHECKED)/cmake/native_tests
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=$(CHECKED) $(BIN)/python -m pytest -n 2 --capture=sys $(SANITIZED)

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

.venv/headers: .venv/tests
	$(BIN)/pip install --quiet pybind11 cmake cmeel-eigen cmeel-urdfdom-headers
	touch $@

.venv/linters: .venv/tests
	$(BIN)/pip install --quiet ruff==0.17.8 mypy==2.5.0 import-linter
	touch $@
