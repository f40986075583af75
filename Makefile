PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-agents test-browser test-platforms first-request lint docs translations

demo: .venv/installed
	$(BIN)/sks search image --path examples/skills

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal

test-agents: .venv/installed-dev .venv/agents/installed
	agent_tests/offline $(BIN)/pytest agent_tests

test-browser: .venv/installed-dev .venv/browser/installed
	$(BIN)/pytest browser_tests

test-platforms: .venv/installed-dev
	.ci/platforms

first-request: .venv/installed .venv/agents/installed
	agent_tests/offline $(BIN)/python agent_tests/first_request.py "$(or $(SKILLS),examples/skills)"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/generated_docs.py --check
	$(BIN)/python tools/translations.py --check

translations: .venv/installed-dev
	$(BIN)/python tools/translations.py

docs: .venv/installed-dev
	$(BIN)/python tools/generated_docs.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --upgrade pip
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	$(PIP) --only-binary :all: --editable '.[semantic]' \
		|| echo "Semantic search can't be installed here, so its tests will be skipped."
	touch $@

.venv/agents/installed: agent_tests/package.json
	mkdir -p .venv/agents
	cp agent_tests/package.json .venv/agents/
	npm install --prefix .venv/agents --no-package-lock --no-audit --no-fund --loglevel error
	touch $@

.venv/browser/installed: browser_tests/package.json
	mkdir -p .venv/browser
	cp browser_tests/package.json .venv/browser/
	npm install --prefix .venv/browser --no-package-lock --no-audit --no-fund --loglevel error
	touch $@
