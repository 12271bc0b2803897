PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BACKENDS := -e src/traceeval_python -e src/traceeval_js -e src/traceeval_java
PROJECT_FILES := pyproject.toml $(wildcard src/traceeval_*/pyproject.toml)
TEST_EXTRAS := dev,cluster,openai,anthropic,pandas,parquet,inspect
HEAVY_EXTRAS := hf,train,dev-browser
FRAMEWORKS := $(VENV)/frameworks

.PHONY: demo test test-all test-install dist lint lint-python lint-js lint-java

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

test: lint
	$(BIN)/pytest -n auto -m "not heavy"
	@echo "Left out: the tests that need torch, a browser or packages to be installed. make test-all runs them."

test-all: test $(VENV)/.installed-all $(FRAMEWORKS)/.installed
	$(BIN)/pytest -n auto --dist loadfile -m heavy
	$(FRAMEWORKS)/bin/pytest tests/frameworks

test-install: dist $(VENV)/.installed-test
	$(BIN)/pytest tests/install

# `build` makes an sdist, and then the wheel from it. dist/ appears only once everything has passed.
BUILD := $(BIN)/python -m build --no-isolation
DRAFT := build/dist

dist: $(VENV)/.installed-dist
	rm -rf dist $(DRAFT) $(DRAFT)-compiled
	for project in $(dir $(PROJECT_FILES)); do \
		TRACEEVAL_REQUIRE_AGENT=1 TRACEEVAL_PURE_PROBE=1 $(BUILD) --outdir $(DRAFT) $$project || exit; \
	done
	$(BUILD) --outdir $(DRAFT)-compiled src/traceeval_python
	@# An index refuses a bare linux tag. auditwheel finds the manylinux tag that the binary really meets.
	@set -- $(DRAFT)-compiled/*-linux_*.whl; if [ -f "$$1" ]; then \
		PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --wheel-dir $(DRAFT) "$$1"; \
	else echo "Left out: the wheel with the compiled probe, which needs Linux and a C compiler."; fi
	$(BIN)/python scripts/check_dist.py $(DRAFT)
	mv $(DRAFT) dist

lint: lint-python lint-js lint-java

lint-python: $(VENV)/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy scripts
	$(BIN)/lint-imports

JS := src/traceeval_js

lint-js: $(JS)/node_modules/.installed
	npm --prefix $(JS) run --silent lint

$(JS)/node_modules/.installed: $(JS)/package.json
	cd $(JS) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@

# To fix the format, run this with spotless:apply in place of spotless:check.
lint-java:
	@if command -v mvn >/dev/null; then \
		rm -rf src/traceeval_java/tracing/shim/target && \
		mvn --batch-mode --quiet -f src/traceeval_java/tracing/shim/pom.xml -Plint spotless:check compile; \
	else echo "Left out: the Java lint, which needs Maven."; test "$$TRACEEVAL_REQUIRE_AGENT" != 1; fi

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "traceeval needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(PROJECT_FILES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e . $(BACKENDS)
	touch $@

$(VENV)/.installed-test: $(PROJECT_FILES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$(TEST_EXTRAS)]" $(BACKENDS)
	touch $@ $(VENV)/.installed

$(VENV)/.installed-dist: | $(BIN)/python
	$(BIN)/python -m pip install --quiet "build>=1.2" "hatchling>=1.27" \
		"auditwheel>=6.3; sys_platform == 'linux'" "patchelf; sys_platform == 'linux'"
	touch $@

# A torch that is already there is pinned, so that pip does not swap a CPU build for gigabytes of CUDA.
$(VENV)/.installed-all: $(VENV)/.installed-test
	$(BIN)/python -c 'import importlib.metadata as m; [print("torch==" + d.version) for d in m.distributions(name="torch")]' \
		| head -n 1 > $(VENV)/keep-torch.txt
	$(BIN)/python -m pip install --quiet --constraint $(VENV)/keep-torch.txt -e ".[$(TEST_EXTRAS),$(HEAVY_EXTRAS)]"
	touch $@

# The frameworks that we have adapters for pin other versions than we do, so they get an environment of their
# own. It borrows torch and traceeval from the first. What depends on torch is installed without its dependencies.
SITE := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'

$(FRAMEWORKS)/.installed: tests/frameworks/requirements.txt $(VENV)/.installed-all
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FRAMEWORKS)
	$(BIN)/uv pip install --quiet --python $(FRAMEWORKS) -r $<
	$(BIN)/uv pip install --quiet --python $(FRAMEWORKS) --no-deps verl==0.9.1 tensordict==0.10.0
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" > "$$($(FRAMEWORKS)/bin/python $(SITE))/borrowed.pth"
	touch $@
