#!/bin/sh
# Switches to a variant and starts it. The choice goes into .env, where a plain `docker compose up` finds it.
set -eu
cd "$(dirname "$0")/.."

refuse() { echo "$1" >&2; exit 2; }
has() { case " $chosen " in *" $1 "*) ;; *) return 1 ;; esac; }

names="standard air-gapped sealed host-ollama nvidia remote-workers no-qdrant"
chosen="$*"
[ -n "$chosen" ] || refuse "Name one or more of: $names."
for name in "$@"; do
    case " $names " in *" $name "*) ;; *) refuse "There is no variant $name. Choose from: $names." ;; esac
done
has standard && { has air-gapped || has sealed; } && refuse "standard has a way out. Choose it or an air gap."
has host-ollama && has nvidia && refuse "nvidia is for the container's Ollama. Choose it or host-ollama."
has sealed && { has host-ollama || has remote-workers; } && refuse "sealed has no relay. Use air-gapped instead."
sh deploy/tidy-env.sh
has sealed && chosen="air-gapped $chosen"
grep -qs '^QDRANT_IMAGE=none' .env && chosen="$chosen no-qdrant"

files=compose.yaml
[ ! -f compose.override.yaml ] || files=$files:compose.override.yaml  # Before the variants, which have the last word.
for name in $names; do
    [ "$name" != standard ] && has "$name" && files="$files:deploy/variants/$name.yaml"
done
unset COMPOSE_FILE
COMPOSE_FILE=$files docker compose config --quiet

# Everything stops first, so that no dropped container or network outlives the switch. The volumes stay.
grep -qsxF "COMPOSE_FILE=$files" .env || docker compose down --remove-orphans
umask 077
{
    [ ! -f .env ] || grep -v -E '^(export )?(COMPOSE_FILE|STILLHOUSE_CHOSEN)=' .env || true
    echo "COMPOSE_FILE=$files"
    echo "STILLHOUSE_CHOSEN=$(echo "$*" | tr ' ' ',')"
} >.env.new
mv .env.new .env

trap 'docker compose logs --no-log-prefix --tail 20 setup; docker compose logs --no-log-prefix --tail 3 api' EXIT
case $files in
    *air-gapped* | *host-ollama*) ;;
    *) docker compose create setup && docker compose run --rm models ;;  # Apart, to show the download's progress.
esac
docker compose up --detach --wait --remove-orphans || {
    if has host-ollama && docker compose ps ollama | grep -q unhealthy; then
        echo "Start Ollama on the host, or set HOST_OLLAMA in .env to where it listens." >&2
    fi
    exit 1
}
