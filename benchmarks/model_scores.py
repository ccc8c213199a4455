"""A model's score on one part of the exam, in a new home. Its replies are kept, so it resumes if it is stopped."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path
from typing import get_args

from benchmarks.real_model import add_server_option, home_on
from deploy import small_models
from deploy.conda_forge import STACK
from stand_ins.remembering_model import RememberingModel
from stillhouse.exam.cases import Exam, Part
from stillhouse.exam.scoring import score_on
from stillhouse.opening import open_workspace
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now
from stillhouse_cli.commands.exam import score_lines
from stillhouse_cli.terminal import progress_bar, show, warn

MODELS = {"3b": small_models.REFERENCE, "360m": small_models.CHAT}


def score_of(model, part, program):
    with tempfile.TemporaryDirectory() as folder, home_on(model, folder, program) as environment:
        workspace = open_workspace(Home.locate(Path(folder), environment), environment, warn, utc_now)
        with closing(workspace), progress_bar() as progress:
            server = RememberingModel(workspace.server, STACK / "replies" / workspace.chat_model().digest)
            return score_on(workspace, server, [Exam.packaged(part)], progress)


def without_misses(score):
    return score.model_copy(update={"checks": [check.model_copy(update={"misses": []}) for check in score.checks]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default="3b")
    parser.add_argument("--part", choices=get_args(Part), default="tuning", help="held-out shows no misses")
    add_server_option(parser)
    arguments = parser.parse_args()
    score = score_of(MODELS[arguments.model], arguments.part, arguments.llama_server)
    show(score, score_lines(score if arguments.part == "tuning" else without_misses(score)), as_json=False)


if __name__ == "__main__":
    main()
