VENV ?= .venv

.PHONY: setup demo test lint benchmark

setup:
	@bash scripts/setup.sh "$(VENV)"

demo: setup
	"$(VENV)/bin/edge-agent" demo

test: setup
	@bash scripts/test-tools.sh
	"$(VENV)/bin/pytest"

lint: setup
	"$(VENV)/bin/ruff" check .
	"$(VENV)/bin/ruff" format --check .
	"$(VENV)/bin/mypy"

# PyTorch is only a peer to measure against, so it gets an environment of its own.
benchmark:
	@bash scripts/setup.sh .venv-peer peer
	.venv-peer/bin/python -m benchmarks.agreement $(CLIPS)
	.venv-peer/bin/python -m benchmarks.speed $(CLIPS)
