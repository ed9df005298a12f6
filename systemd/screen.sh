#!/usr/bin/env bash
# Shows the kiosk's page full screen, once it answers: a browser's error page never tries again.
set -euo pipefail
url=${KIOSK_URL:-http://127.0.0.1:8080/}
until python3 -c 'import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1], timeout=5)' "$url" 2>/dev/null; do
    sleep 2
done
for browser in chromium chromium-browser; do
    if command -v "$browser" >/dev/null; then
        exec "$browser" --kiosk --incognito --no-first-run --noerrdialogs --disable-pinch \
            --disable-background-networking --disable-component-update --disable-sync \
            --disable-features=Translate,OverscrollHistoryNavigation "$url"
    fi
done
command -v firefox >/dev/null && exec firefox --kiosk --private-window "$url"
echo "edge-agent: there is no browser; install chromium or firefox" >&2
exit 1
