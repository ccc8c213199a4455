"""What `stillhouse doctor --model` says of the two small chat models, each in a new home."""

import argparse
import tempfile
from contextlib import closing

from deploy import local_ollama, small_models
from stillhouse import Agent
from stillhouse.exam.scoring import score_model
from stillhouse.opening import open_workspace
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now
from stillhouse_cli.commands.exam import score_lines
from stillhouse_cli.terminal import progress_bar, show, warn

MODELS = {"360m": small_models.CHAT, "1.7b": small_models.LARGER_CHAT}


def score_of(model, url):
    environment = {"OLLAMA_BASE_URL": url, "OLLAMA_MODEL": model.name}
    with tempfile.TemporaryDirectory() as folder, progress_bar() as progress:
        home = Home.locate(Agent.init(folder, environment=environment), environment)
        with closing(open_workspace(home, environment, warn, utc_now)) as workspace:
            return score_model(workspace, progress)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MODELS)
    only = parser.parse_args().only
    local_ollama.exit_on_signals()
    with local_ollama.serving() as url:
        for model in [MODELS[only]] if only else MODELS.values():
            small_models.ensure(url, model)
            score = score_of(model, url)
            show(score, [*score_lines(score), ""], as_json=False)


if __name__ == "__main__":
    main()
