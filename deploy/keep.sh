#!/bin/sh
# `upgrade`, `repair` or `restore FILE`, for the Compose deployment in this folder.
set -eu
cd "$(dirname "$0")/.."

refuse() { echo "$1" >&2; exit 2; }

sh deploy/tidy-env.sh
case "${1:-}" in
upgrade)
    # The build touches no data, and a failed one leaves the old release running. A bundle brings its images.
    [ ! -f deploy/Dockerfile ] || docker compose build setup adapter
    docker compose stop
    # By the new image, which leaves the format alone until it is started.
    docker compose run --rm --no-deps -T api stillhouse backup ||
        refuse "The backup failed, so nothing was migrated. \`docker compose start\` runs the old release again."
    ;;
repair)
    docker compose --progress quiet stop
    docker compose --progress quiet run --rm --no-deps -T --entrypoint stillhouse setup repair
    ;;
restore)
    [ -f "${2:-}" ] || refuse "Name a backup, such as one in home/backups."
    docker compose --progress quiet run --rm --no-deps -T --entrypoint stillhouse setup restore - <"$2"
    ;;
*) refuse "Say upgrade, repair or restore FILE." ;;
esac
docker compose --progress quiet up --detach --wait --remove-orphans
docker compose exec -T api stillhouse verify
echo "The $1 is done, and Stillhouse is running again."
