#!/bin/sh
# Installs Stillhouse from this bundle, into this folder. It takes the names of variants.
# With none it keeps the earlier choice, and the first time that is air-gapped.
set -eu
cd "$(dirname "$0")"

refuse() { echo "$1" >&2; exit 1; }

if [ "$(uname)" = Darwin ]; then sum="shasum -a 256"; else sum=sha256sum; fi
$sum -c SHA256SUMS >/dev/null || refuse "The bundle is damaged, so nothing was installed. Copy it again."
here=$(docker version --format '{{.Server.Arch}}')
[ "$here" = "$(cat architecture)" ] || refuse "The bundle is for $(cat architecture). Make one on an $here machine."

sh deploy/tidy-env.sh
docker load --input images.tar
[ $# -gt 0 ] || [ ! -f .env ] || set -- $(sed -n 's/^STILLHOUSE_CHOSEN=//p' .env | tr ',' '\n' | grep -vx -e standard -e air-gapped)
# The bundle's images and models replace the earlier ones. The owner's other lines stay.
(umask 077; { grep -s -v -E '^([A-Z_]+_IMAGE|OLLAMA_MODEL|OLLAMA_EMBEDDING_MODEL|COMPOSE_FILE)=' .env || true; cat settings.env; } >.env.new)
mv .env.new .env
docker compose run --rm --no-deps -T --volume "$PWD:/bundle:ro" --entrypoint tar setup \
    -C /volumes/models --no-same-owner -xf /bundle/models.tar
[ ! -f home/.manifest.json ] || docker compose run --rm --no-deps -T api stillhouse backup
sh deploy/variant.sh air-gapped "$@"
