#!/usr/bin/env bash
# From a bundle to checked TensorRT engines. Run it on the device itself.
#   export/engines.sh [BUNDLE [ARGUMENT...]]      further arguments go to `edge-agent engine`
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
bash "$root/scripts/setup.sh" >&2
(($# == 0)) || [[ $1 == -* ]] || set -- --model "$@"
exec "$root/.venv/bin/edge-agent" engine "$@"
