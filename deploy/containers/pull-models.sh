# Downloads the missing models. `ollama pull` only asks a server to download, and the usual one has no way out.
set -uo pipefail

ollama serve >/tmp/server.log 2>&1 &
until ollama list >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null || { cat /tmp/server.log; exit 1; }
    sleep 0.2
done

# The progress bar redraws itself with escape codes, which a log cannot show. This gives a line for each percent.
percentages() {
    local piece last=
    while IFS= read -r -d $'\033' piece || [ -n "$piece" ]; do
        if [[ $piece =~ pulling\ [0-9a-f]{12}[:.]*\ +[0-9]+% && ${BASH_REMATCH[0]} != *100% ]]; then
            [ "${BASH_REMATCH[0]}" = "$last" ] || echo "$1: ${BASH_REMATCH[0]}"
            last=${BASH_REMATCH[0]}
        elif [[ $piece =~ Error:.* ]]; then
            echo "${BASH_REMATCH[0]%$'\n'}"
        fi
    done
}

while read -r model; do
    if ! ollama show "$model" </dev/null >/dev/null 2>&1; then
        echo "Downloading $model. If it is interrupted, it goes on from there next time."
        ollama pull "$model" </dev/null 2>&1 | percentages "$model" || {
            echo "$model could not be downloaded. Check its name and the connection, and run 'docker compose up' again."
            exit 1
        }
    fi
    echo "$model is ready."
done </config/models
