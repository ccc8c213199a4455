#!/bin/sh
# Rewrites ./.env as UTF-8 with line feeds, if an editor has saved it otherwise. Compose cannot read UTF-16.
set -eu
[ -s .env ] || exit 0
umask 077
case $(od -An -tx1 -N3 .env | tr -d ' ') in
    fffe* | feff*) iconv -f UTF-16 -t UTF-8 .env ;;
    efbbbf) tail -c +4 .env ;;
    *) cat .env ;;
esac >.env.decoded
LC_ALL=C tr -d '\r' <.env.decoded >.env.new
rm .env.decoded
if cmp -s .env .env.new; then rm .env.new; else mv .env.new .env; fi
