VENV ?= .venv

.PHONY: setup demo test test-device check-bindings lint benchmark fit gpu-pack

setup:
	@bash scripts/setup.sh "$(VENV)"

demo: setup
	"$(VENV)/bin/edge-agent" demo

test: setup
	@bash scripts/test-tools.sh
	"$(VENV)/bin/pytest" --numprocesses 2 --dist loadfile

# On a machine with a GPU and TensorRT. It fails, and skips nothing, where they are not usable.
test-device: setup
	ON_DEVICE=1 "$(VENV)/bin/pytest" tests/device tests/backends

check-bindings: setup
	@bash scripts/check-bindings.sh "$(VENV)"

lint: setup
	"$(VENV)/bin/ruff" check .
	"$(VENV)/bin/ruff" format --check .
	"$(VENV)/bin/mypy"
	"$(VENV)/bin/lint-imports" --no-cache --no-logo

# PyTorch is only a peer to measure against, so it gets an environment of its own.
benchmark:
	@bash scripts/setup.sh .venv-peer peer
	.venv-peer/bin/python -m benchmarks.speed $(CLIPS) $(if $(LABELLED),--labelled "$(LABELLED)") \
		$(if $(FOOTAGE),--footage "$(FOOTAGE)") $(if $(ROWS),--only $(ROWS))

# Makes edge_agent/understanding/fitted again: training/README.md. Without these two settings of
# glibc's, half the time goes on page faults.
fit:
	@bash scripts/setup.sh .venv-peer peer
	MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=20000000000 .venv-peer/bin/python -m training $(ONLY)

# For a GPU machine with no package index: docs/gpu.md.
gpu-pack: setup
	@"$(VENV)/bin/python" -m benchmarks.gpu_pack $(GPU_PYTHON:%=--python %) $(LIMIT_MIB:%=--limit-mib %)
