#!/bin/sh
# Installs Stillhouse from this bundle, into this folder. It takes the names of variants; the default is air-gapped.
set -eu
cd "$(dirname "$0")"

refuse() { echo "$1" >&2; exit 1; }

if command -v sha256sum >/dev/null; then sum=sha256sum; else sum="shasum -a 256"; fi
$sum --check --quiet SHA256SUMS || refuse "The bundle is damaged, so nothing was installed. Copy those files again."
here=$(docker version --format '{{.Server.Arch}}')
[ "$here" = "$(cat architecture)" ] || refuse "The bundle is for $(cat architecture). Make one on an $here machine."

docker load --input images.tar
[ -f .env ] || cp settings.env .env
docker compose run --rm --no-deps -T --volume "$PWD:/bundle:ro" --entrypoint tar setup \
    -C /volumes/models --no-same-owner -xf /bundle/models.tar
sh deploy/variant.sh air-gapped "$@"
