#!/bin/sh
# Packs all that an air-gapped machine needs into one folder: images, models, Compose files, checksums and a loader.
set -eu
cd "$(dirname "$0")/.."

out=${1:-bundle}
[ ! -e "$out" ] || { echo "$out exists. Remove it, or name another folder with OUT=." >&2; exit 2; }
mkdir -p "$out/deploy"
out=$(cd "$out" && pwd)
in_setup() { docker compose run --rm --no-deps -T --volume "$out:/bundle" --entrypoint "$@"; }

sh deploy/tidy-env.sh
docker compose build setup
if docker compose config --services | grep -qx models; then docker compose run --rm models; fi
in_setup python3 setup -m deploy.first_start --check-models || { rm -r "$out"; exit 1; }
echo "Packing the models ..."
in_setup tar setup -C /volumes/models -cf /bundle/models.tar .

files=compose.yaml:deploy/variants/air-gapped.yaml
grep -qs '^QDRANT_IMAGE=none' .env && files=$files:deploy/variants/no-qdrant.yaml
images=$(COMPOSE_FILE=$files docker compose config --images | sort -u)
for image in $images; do docker image inspect "$image" >/dev/null 2>&1 || docker pull "$image"; done
echo "Packing the images ..."
# shellcheck disable=SC2086
docker save --output "$out/images.tar" $images

cp compose.yaml "$out/"
cp -R deploy/variants deploy/variant.sh deploy/keep.sh deploy/tidy-env.sh deploy/isolation.py "$out/deploy/"
cp deploy/load.sh "$out/"
docker version --format '{{.Server.Arch}}' >"$out/architecture"
# Names only. No token or key is carried across.
{
    grep -s -E '^[A-Z_]+_IMAGE=' .env || true
    in_setup cat setup /volumes/config/models | sed -e '1s/^/OLLAMA_EMBEDDING_MODEL=/' -e '2s/^/OLLAMA_MODEL=/'
    echo "COMPOSE_FILE=$files"
} >"$out/settings.env"

echo "Taking checksums ..."
cd "$out"
if [ "$(uname)" = Darwin ]; then sum="shasum -a 256"; else sum=sha256sum; fi
# shellcheck disable=SC2086
find . -type f ! -name SHA256SUMS -exec $sum {} + >SHA256SUMS
echo "Carry $out across, and run 'sh load.sh' in it. The checksum of its SHA256SUMS is:"
$sum SHA256SUMS
