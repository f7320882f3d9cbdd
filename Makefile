PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# Most of a test's time goes to waiting for processes, so workers may outnumber cores.
PYTEST := $(BIN)/python -m pytest -q -n 5

# Real agents. Each is installed in the folder of its name under .tools.
claude := @agentclientprotocol/claude-agent-acp@0.117.1
codex := @agentclientprotocol/codex-acp@2.14.1
opencode := opencode-$(shell uname -s | tr A-Z a-z)-$(shell uname -m | sed 's/x86_64/x64/;s/aarch64/arm64/')@1.19.5
qwen := @qwen-code/qwen-code@0.24.4
vibe := mistral-vibe==3.0.2
AGENTS := claude codex opencode qwen vibe
WITH_TOOLS := TEST_TOOLS="$(CURDIR)/.tools"
CONDA_CREATE := micromamba create --quiet --yes --channel conda-forge --prefix

# Clients and tools that we didn't write.
OUTSIDE := .tools/outside
OUTSIDE_NPM := json-rpc-2.0@1.8.1 rpc-websockets@10.0.1 ws@8.23.4 @open-rpc/meta-schema@1.14.9 acpx@0.19.1
OUTSIDE_PIP := schemathesis==4.32.5
PEERS := .tools/peers
PEERS_PIP := huey==3.6.0 'langgraph-cli[inmem]==0.4.40' langgraph-api==0.16.7
NPM_INSTALL := npm install --ignore-scripts --no-package-lock --no-audit --no-fund

# The TypeScript client and the console. Installing builds the console, with or without Node.
NODE_MODULES := clients/node_modules/.package-lock.json
CONSOLE := server/turnkeeper_server/console
CONSOLE_SOURCES := clients/package-lock.json clients/web/build.js \
	$(shell find clients/typescript/src clients/web/src clients/web/public -type f)

.PHONY: run install console test test-all test-agents lint format schemas torture bench clean

run: install
	$(BIN)/turnkeeper serve $(ARGS)

install: .venv/installed

console: $(NODE_MODULES)
	node clients/web/build.js $(CONSOLE)

test: .venv/installed-dev
	$(PYTEST) -m "not heavy"

test-all: .venv/installed-dev console $(patsubst %,.tools/%/installed,node claude codex opencode outside)
	$(WITH_TOOLS) $(PYTEST) --no-skips
	$(PYTEST) --no-skips --store postgres -m "not heavy"

test-agents: .venv/installed-dev $(patsubst %,.tools/%/installed,node $(AGENTS))
	$(WITH_TOOLS) TEST_AGENTS="$(AGENTS)" $(BIN)/python -m tests.agents $(foreach each,$(AGENTS),$(each)=$($(each)))

lint: .venv/installed-dev $(NODE_MODULES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix clients run --silent lint

format: .venv/installed-dev $(NODE_MODULES)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	npm --prefix clients run --silent format

schemas: install
	$(BIN)/python -m scripts.generate_schemas

torture: .venv/installed-dev
	$(BIN)/python -m tests.torture $(ARGS)

bench: .venv/installed-dev console $(PEERS)/installed $(patsubst %,.tools/%/installed,node claude codex opencode)
	$(WITH_TOOLS) $(BIN)/python -m benchmarks $(ARGS)

clean:
	rm -rf .venv .tools dist clients/node_modules $(CONSOLE)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Turnkeeper needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt $(CONSOLE_SOURCES) | $(BIN)/pip
	$(PIP_INSTALL) -e '.[notify]'
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) -e '.[dev]'
	@touch $@ .venv/installed

$(NODE_MODULES): clients/package-lock.json
	npm --prefix clients ci --ignore-scripts --no-audit --no-fund

# The agents need Node 22 or later. If this machine's is older, one comes from conda-forge.
.tools/node/installed:
	if node -e 'process.exit(+(parseInt(process.versions.node) < 22))'; \
	then mkdir -p $(@D)/bin && ln -sf "$$(command -v node)" $(@D)/bin/node; \
	else $(CONDA_CREATE) "$(CURDIR)/$(@D)" nodejs=24; fi
	@touch $@

.tools/vibe/installed:
	python3.13 -m venv $(@D) || $(CONDA_CREATE) "$(CURDIR)/$(@D)" python=3.13 pip
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(vibe)
	@touch $@

.tools/%/installed: Makefile
	$(NPM_INSTALL) --prefix $(@D) $($*)
	@touch $@

$(OUTSIDE)/installed: Makefile
	$(NPM_INSTALL) --prefix $(OUTSIDE) $(OUTSIDE_NPM)
	$(PYTHON) -m venv $(OUTSIDE)/venv
	$(OUTSIDE)/venv/bin/python -m pip install --quiet --disable-pip-version-check $(OUTSIDE_PIP)
	@touch $@

$(PEERS)/installed: Makefile
	$(NPM_INSTALL) --prefix $(PEERS) socket.io@4.8.4
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check $(PEERS_PIP)
	@touch $@
