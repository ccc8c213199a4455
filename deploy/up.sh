#!/bin/sh
# `make up`: starts Compose in the fastest way that this machine allows, and says which that is.
set -eu
cd "$(dirname "$0")/.."
sh deploy/tidy-env.sh

setting() { printenv "$1" || sed -n "s/^\(export \)\{0,1\}$1=//p" .env 2>/dev/null | tail -n 1 | tr -d "\"'"; }
has() { case "$earlier" in *"$1"*) ;; *) return 1 ;; esac; }

docker info >/dev/null 2>&1 || { echo "Docker does not answer. Start it, and run \`make up\` again." >&2; exit 1; }
earlier="$(setting STILLHOUSE_CHOSEN) $(setting COMPOSE_FILE)"
relay=$(setting HAPROXY_IMAGE)
relay=${relay:-$(sed -n 's/.*HAPROXY_IMAGE:-\(.*\)}.*/\1/p' compose.yaml)}
host=$(setting HOST_OLLAMA)
host=${host:-host.docker.internal:11434}

# From a container, as the relay will: an Ollama that listens on loopback alone is out of its reach on Linux.
ask_host() {
    docker run --rm --add-host host.docker.internal:host-gateway --entrypoint timeout "$relay" "$1" bash -c '
        exec 3<>"/dev/tcp/${0%:*}/${0##*:}" || exit
        printf "%s HTTP/1.0\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" "$1" "${#2}" "$2" >&3
        cat <&3' "$host" "$2" "${3:-}" 2>/dev/null
}

pull_on_host() {
    ask_host 30 "POST /api/show" "{\"model\":\"$1\"}" | head -n 1 | grep -q " 200" && return
    echo "Downloading $1 into this machine's Ollama."
    ask_host 0 "POST /api/pull" "{\"model\":\"$1\"}" | awk -F '"total":|"completed":' '
        NF == 3 && $2 + 0 > 1e8 && int($3 * 10 / $2) != shown { shown = int($3 * 10 / $2); print shown * 10 "%"; fflush() }
        /"error"/ { print }
        /"success"/ { done = 1 }
        END { exit !done }' || { echo "$1 could not be downloaded. Run \`ollama pull $1\`, and then \`make up\`." >&2; exit 1; }
}

# The mark in the volume outlasts a lost .env.
gap=standard
docker compose create --quiet-pull setup
if has sealed; then
    gap=sealed
elif has air-gapped || docker compose run --rm --no-deps -T --entrypoint test setup -e /volumes/config/air-gapped; then
    gap=air-gapped
fi

# The host's Ollama has a way out, so an air gap gets it only if the owner has chosen both.
if { [ $gap = standard ] || has host-ollama; } && ask_host 5 "GET /api/version" | grep -q '"version"'; then
    way=host-ollama
    why="It uses this machine's own Ollama, which answers at $host and can use any GPU that there is."
elif docker run --rm --gpus all --network none --entrypoint true "$relay" >/dev/null 2>&1; then
    way=nvidia
    why="It runs Ollama in a container, on the GPU that Docker has."
elif [ $gap = standard ]; then
    way=
    why="It runs Ollama in a container, on the processor: Docker has no GPU, and no Ollama answers at $host."
else
    way=
    why="It runs Ollama in a container, on the processor: Docker has no GPU."
fi
[ $gap = standard ] || why="$why It stays $gap."
echo "$why"

others=
for name in remote-workers no-qdrant; do
    ! has $name || others="$others $name"
done
sh deploy/variant.sh $gap $way $others

if [ "$gap $way" = "standard host-ollama" ]; then
    for model in $(docker compose exec -T api cat /config/models); do
        pull_on_host "$model"
    done
fi
echo "Timing the model ..."
docker compose exec -T api stillhouse doctor --speed
