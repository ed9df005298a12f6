#!/usr/bin/env bash
# From the hub to a ready SmolVLM2 bundle. Further arguments go to `edge-agent export`.
#   export/smolvlm.sh BUNDLE [--quant f16]            SIZE=256M for the smaller model
exec "$(dirname "$0")/bundle.sh" "HuggingFaceTB/SmolVLM2-${SIZE:-500M}-Video-Instruct" "$@"
