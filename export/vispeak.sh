#!/usr/bin/env bash
# From the hub to a ready ViSpeak bundle. Further arguments go to `edge-agent export`.
#   export/vispeak.sh BUNDLE [--quant q8_0]
exec "$(dirname "$0")/bundle.sh" fushh7/ViSpeak-s3 "$@"
