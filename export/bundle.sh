#!/usr/bin/env bash
# Sets the project up if need be, then exports a hub name or a checkpoint folder.
#   export/bundle.sh CHECKPOINT BUNDLE [ARGUMENT...]
set -euo pipefail
if (($# < 2)); then
    echo "edge-agent: no folder is given for the bundle; add one, such as bundles/my-model" >&2
    exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
bash "$root/scripts/setup.sh" >&2
exec "$root/.venv/bin/edge-agent" export "$1" --out "$2" "${@:3}"
