PYTHON ?= python3
BIN := .venv/bin
# The editor test's server. Its packages go into .venv, with everything else that is installed.
YAML_SERVER := .venv/node/node_modules/.bin/yaml-language-server

.PHONY: demo test lint test-editor generated bench limits

demo: .venv/.installed
	$(BIN)/waveplan compile examples/release.yaml -o .venv/plan.json
	$(BIN)/waveplan verify .venv/plan.json
	$(BIN)/waveplan graph examples/release.yaml

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-editor: .venv/.dev $(YAML_SERVER)
	YAML_LANGUAGE_SERVER=$(abspath $(YAML_SERVER)) $(BIN)/pytest -m node

generated: .venv/.installed
	$(BIN)/python scripts/generate.py

bench:
	$(PYTHON) -m venv --clear build/bench
	build/bench/bin/pip install --quiet ".[lsp]" check-jsonschema yamllint
	build/bench/bin/python bench/run.py

limits: .venv/.installed
	$(BIN)/python bench/limits.py

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(YAML_SERVER):
	npm install --silent --no-package-lock --prefix .venv/node yaml-language-server@1.25.0
