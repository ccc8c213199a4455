# Downloads the missing models. `ollama pull` only asks a server to download, and the usual one has no way out.
set -uo pipefail

ollama serve >/tmp/server.log 2>&1 &
until ollama list >/dev/null 2>&1; do
    kill -0 $! 2>/dev/null || { cat /tmp/server.log; exit 1; }
    sleep 0.2
done

# The API passes this note on to whoever asks for a model that is not there yet.
note=$OLLAMA_MODELS/download
say() { echo "$1" | tee "$note.new" && mv "$note.new" "$note"; }

# The progress bar redraws itself with escape codes, which a log cannot show. This gives a line for each percent.
percentages() {
    local piece last=
    while IFS= read -r -d $'\033' piece || [ -n "$piece" ]; do
        if [[ $piece =~ pulling\ [0-9a-f]{12}[:.]*\ +([0-9]+)% && ${BASH_REMATCH[1]} != 100 ]]; then
            [ "${BASH_REMATCH[1]}" = "$last" ] || say "Downloading $1: ${BASH_REMATCH[1]}%. $if_stuck"
            last=${BASH_REMATCH[1]}
        elif [[ $piece =~ Error:\ (.*) ]]; then
            echo "${BASH_REMATCH[1]%$'\n'}" >/tmp/cause
        fi
    done
}

again='run `docker compose up` again'
if_stuck="If it stops, $again, and it goes on from there."
echo "Ollama gave no cause" >/tmp/cause
while read -r model; do
    if ! ollama show "$model" </dev/null >/dev/null 2>&1; then
        say "Downloading $model. $if_stuck"
        ollama pull "$model" </dev/null 2>&1 | percentages "$model" || {
            say "$model could not be downloaded ($(cat /tmp/cause)). Check its name and the connection, and $again."
            exit 1
        }
    fi
    echo "$model is ready."
done </config/models
rm -f "$note"
